//! Finds the image among the arguments of `docker run`.

use super::words::{RunnerOption, Words};
use super::{Ecosystem, Recipe, Runner, Unlockable, Versions, Wanted};

const OPTIONS_WITHOUT_A_VALUE: &[&str] =
    &["--init", "--interactive", "--no-healthcheck", "--privileged", "--quiet", "--read-only", "--rm", "--tty"];
const LETTERS_WITHOUT_A_VALUE: &str = "itqP";

#[rustfmt::skip]
const OPTIONS_WITH_A_VALUE: &[&str] = &[
    "--add-host", "--attach", "--cap-add", "--cap-drop", "--cpus", "--device", "--dns", "--entrypoint", "--env",
    "--env-file", "--gpus", "--group-add", "--hostname", "--ipc", "--label", "--log-driver", "--log-opt", "--memory",
    "--mount", "--name", "--net", "--network", "--pid", "--pids-limit", "--publish", "--pull", "--security-opt",
    "--shm-size", "--tmpfs", "--ulimit", "--user", "--userns", "--volume", "--volumes-from", "--workdir",
    "-a", "-e", "-h", "-l", "-m", "-p", "-u", "-v", "-w",
];

pub(super) fn read(mut words: Words) -> Result<Recipe, Unlockable> {
    let mut installer_options = Vec::new();
    while let Some(option) = words.next_option() {
        if option.name == "--platform" {
            installer_options.push(format!("--platform={}", words.value_of(&option)?));
        } else if OPTIONS_WITH_A_VALUE.contains(&option.name) {
            words.value_of(&option)?;
        } else if !is_whole_in_one_word(&option) {
            return Err(option.unknown());
        }
    }

    let image = words.subject()?;
    if image.contains('@') {
        return Err(Unlockable::because("its settings already name the image by its digest"));
    }
    if !image.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Err(Unlockable::because("its command names no image"));
    }
    // A colon before the last slash is that of the registry's port.
    let (name, tag) = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, "latest"));
    let wanted = Wanted {
        ecosystem: Ecosystem::Docker,
        package: image.to_owned(),
        other_packages: Vec::new(),
        program: None,
        python: None,
    };
    Ok(Recipe {
        runner: Runner::Docker,
        wanted,
        name: name.to_owned(),
        versions: Versions::Tag(tag.to_owned()),
        installer_options,
        runs_on_bun: false,
        first_argument: words.position,
    })
}

fn is_whole_in_one_word(option: &RunnerOption) -> bool {
    let are_plain_letters = option.name[1..].chars().all(|letter| LETTERS_WITHOUT_A_VALUE.contains(letter));
    option.attached_value.is_some() || OPTIONS_WITHOUT_A_VALUE.contains(&option.name) || are_plain_letters
}
