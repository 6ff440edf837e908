//! Walks through the arguments of a runner: its options, and then the package.

use super::Unlockable;

pub(super) struct Words<'a> {
    args: &'a [String],
    /// The index of the next word.
    pub(super) position: usize,
}

/// An option as it was written: `--name`, or `--name=value`.
pub(super) struct RunnerOption<'a> {
    pub(super) name: &'a str,
    pub(super) attached_value: Option<&'a str>,
}

impl<'a> Words<'a> {
    pub(super) fn new(args: &'a [String]) -> Self {
        Self { args, position: 0 }
    }

    pub(super) fn next(&mut self) -> Option<&'a str> {
        let word = self.args.get(self.position)?;
        self.position += 1;
        Some(word)
    }

    pub(super) fn rest(&self) -> &'a [String] {
        &self.args[self.position..]
    }

    /// Skips the next word if it is one of these, and says whether it was.
    pub(super) fn skip_one_of(&mut self, expected: &[&str]) -> bool {
        let is_expected = self.rest().first().is_some_and(|word| expected.contains(&word.as_str()));
        if is_expected {
            self.position += 1;
        }
        is_expected
    }

    /// The next option. `None` once the options have ended, with `--` or with a plain word.
    pub(super) fn next_option(&mut self) -> Option<RunnerOption<'a>> {
        if self.skip_one_of(&["--"]) || !self.rest().first()?.starts_with('-') {
            return None;
        }
        let word = self.next()?;
        Some(match word.split_once('=') {
            Some((name, value)) => RunnerOption { name, attached_value: Some(value) },
            None => RunnerOption { name: word, attached_value: None },
        })
    }

    pub(super) fn value_of(&mut self, option: &RunnerOption<'a>) -> Result<&'a str, Unlockable> {
        let value = option.attached_value.or_else(|| self.next());
        value.ok_or_else(|| Unlockable(format!("its option `{}` has no value", option.name)))
    }

    /// The word after the options, which is the package or a program of it.
    pub(super) fn subject(&mut self) -> Result<&'a str, Unlockable> {
        let word = self.next().ok_or_else(|| Unlockable::because("its command names no package"))?;
        check_is_written_out(word)?;
        Ok(word)
    }
}

impl RunnerOption<'_> {
    /// An unknown option may take a value, so it is not even certain which word is the package.
    pub(super) fn unknown(&self) -> Unlockable {
        Unlockable(format!("Patchbay does not know what its option `{}` does to the install", self.name))
    }
}

/// A variable can have another value for each client.
pub(super) fn check_is_written_out(word: &str) -> Result<(), Unlockable> {
    if word.contains(['$', '{']) {
        return Err(Unlockable::because("its package is named by a variable"));
    }
    Ok(())
}

pub(super) fn not_from_a_registry() -> Unlockable {
    Unlockable::because("it runs a package from a folder, Git or an address, and not from a registry")
}

/// A program is looked up in a folder of the install, and must not lead out of it.
pub(super) fn program_in_install(word: &str) -> Result<String, Unlockable> {
    if word.is_empty() || word.starts_with('.') || word.contains(['/', '\\']) {
        return Err(Unlockable::because("it runs a file that is not part of its package"));
    }
    Ok(word.to_owned())
}
