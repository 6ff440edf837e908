//! The launcher's part in locking: which launch can be locked, and its `prepare` step.

use patchbay_config::{Endpoint, Launch};
use patchbay_diagnosis::Diagnosis;
use patchbay_packages::{Locks, Recipe, Tools, Unlockable, locked_process};

use crate::definition::Definition;

/// What an install for this launch would work with, or why there can be none.
pub(crate) fn tools_for(definition: &Definition, launch: &Launch) -> Result<Tools, Unlockable> {
    let Endpoint::Process(process) = &launch.endpoint else { return Err(Unlockable::because("it is a remote server")) };
    let Some(written) = definition.recipe.clone() else {
        return Err(Unlockable::because("it is not started by npx, uvx, pnpm dlx, bunx, pipx run or docker run"));
    };
    let written = written?;
    // An input can be put in among the arguments, so the recipe is read again with all values filled in.
    match Recipe::read(&process.command, &process.args) {
        Some(Ok(recipe)) if recipe.wants_the_same_as(&written) => Ok(Tools::new(&launch.name, recipe, process.clone())),
        _ => Err(Unlockable::because("what it installs depends on a variable or an input")),
    }
}

/// Puts the server's locked install in the place of its runner, if it has one.
pub(super) async fn prepare(locks: &Locks, definition: &Definition, mut launch: Launch) -> Result<Launch, Diagnosis> {
    if let Ok(tools) = tools_for(definition, &launch)
        && let Some(process) = Box::pin(locked_process(locks, &launch.id, &tools)).await?
    {
        launch.endpoint = Endpoint::Process(process);
    }
    Ok(launch)
}
