//! Prints what a trial has found, and what became of a server's data.

use patchbay_config::quote;
use patchbay_hub::Trial;
use patchbay_packages::MovedData;

use crate::activity::print_tool_change;
use crate::failure::Outcome;
use crate::output::{self, BOLD, DIM, PLAIN, count, one_line};
use crate::table::Table;

/// The changes are the result, and so go to stdout.
pub fn print_changes(trial: &Trial) -> Outcome {
    let from = trial.from.as_deref().unwrap_or("not locked");
    let versions = one_line(&format!("{} {from} → {}", trial.package, trial.to));
    output::print(format_args!("{BOLD}{}{BOLD:#}: {versions}", one_line(&trial.server)))?;
    let mut table = Table::new(&[]);
    for change in trial.versions.iter().filter(|change| change.package != trial.package) {
        let versions = match (&change.from, &change.to) {
            (Some(from), Some(to)) => format!("{from} → {to}"),
            (None, Some(to)) => format!("{to} is new"),
            (_, None) => "is gone".to_owned(),
        };
        table.row([(PLAIN, ""), (PLAIN, &change.package), (DIM, &versions)]);
    }
    table.print()?;
    for change in &trial.tools {
        print_tool_change(change)?;
    }
    let Some(tests) = &trial.tests else { return Ok(()) };
    if trial.tools.is_empty() {
        output::print("No tool changes.")?;
    }
    output::print(format_args!("Tests: {}", tests.totals))?;
    if !trial.excused_checks.is_empty() {
        let ids = one_line(&trial.excused_checks.join(", "));
        output::print(format_args!("These failures do not count, as it was not seen to pass them before: {ids}"))?;
    }
    Ok(())
}

pub fn print_remarks(trial: &Trial) {
    let server = quote(&trial.server);
    output::warnings(&trial.warnings);
    if let Some(version) = &trial.waiting {
        output::note(format_args!(
            "{version} is not known to be old enough yet. `patchbay update {server} --to {}` takes it now.",
            quote(version)
        ));
    }
    if let Some(problem) = &trial.problem {
        output::error(problem);
        output::note(format_args!("`{}` was left as it was.", trial.server));
        return;
    }
    if let Some(pinned) = &trial.pinned {
        output::note(format_args!("Its settings still name {pinned}, which is what runs if you unlock it."));
    }
    for package in &trial.skipped_scripts {
        output::warning(format_args!(
            "the install script of {package} was not run. If a call fails for that and you trust it: \
            `patchbay lock {server} --allow-scripts {}`",
            quote(package)
        ));
    }
}

pub fn note_data(data: Option<&MovedData>) {
    let Some(MovedData { files, set_aside_in, left_in }) = data else { return };
    if *files > 0 {
        output::note(format_args!(
            "The data that it stored among its own files came along: {}.",
            count(*files, "file")
        ));
    }
    if let Some(folder) = set_aside_in {
        output::note(format_args!("An older copy of that data is kept in {}.", folder.display()));
    }
    if let Some(folder) = left_in {
        output::warning(format_args!(
            "the data inside its package is lost whenever that is fetched again. A copy of it as it is now stays in {}.",
            folder.display()
        ));
    }
}
