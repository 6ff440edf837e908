//! The user's `Path` in the registry. The installer has this code change it, because NSIS cuts long texts short.

use std::io;
use std::path::Path;

use patchbay_clients::Machine;
use patchbay_diagnosis::{Code, Diagnosis};
use windows_registry::{CURRENT_USER, Type};

use super::folder_list;

const KEY: &str = "Environment";
const NAME: &str = "Path";
/// `ERROR_FILE_NOT_FOUND`, as an `HRESULT`.
const NO_SUCH_VALUE: i32 = 0x8007_0002_u32.cast_signed();

pub(super) fn was_added(program: &Path, _machine: &Machine) -> bool {
    folder_of(program).is_ok_and(|folder| read().is_ok_and(|(list, _)| folder_list::contains(&list, folder)))
}

pub(super) fn add(program: &Path, _machine: &Machine) -> Result<String, Diagnosis> {
    add_folder_to_path(program)?;
    Ok(format!("Added {} to your PATH. Terminals have it after you next sign in to Windows.", folder_of(program)?))
}

/// Windows has the program's own folder on the PATH, and no link.
pub(crate) fn mend_link(_program: &Path, _machine: &Machine) -> Result<(), Diagnosis> {
    Ok(())
}

/// Adds the folder of `program` to the end of the user's PATH.
pub fn add_folder_to_path(program: &Path) -> Result<(), Diagnosis> {
    let folder = folder_of(program)?;
    change(|list| folder_list::with(list, folder))
}

/// Takes the folder of `program` off the user's PATH.
pub fn remove_folder_from_path(program: &Path) -> Result<(), Diagnosis> {
    let folder = folder_of(program)?;
    change(|list| folder_list::without(list, folder))
}

fn folder_of(program: &Path) -> Result<&str, Diagnosis> {
    let folder = program.parent().and_then(Path::to_str).filter(|folder| !folder.contains(';'));
    folder
        .ok_or_else(|| Diagnosis::new(Code::Usage, format!("the folder of {} cannot be on a PATH", program.display())))
}

/// The list, with its `%NAME%` as written, and the type that says whether Windows fills those in.
fn read() -> io::Result<(String, Type)> {
    match CURRENT_USER.create(KEY)?.get_value(NAME) {
        Ok(value) => {
            let kind = value.ty();
            Ok((String::try_from(value)?, kind))
        }
        Err(error) if error.code().0 == NO_SUCH_VALUE => Ok((String::new(), Type::ExpandString)),
        Err(error) => Err(error.into()),
    }
}

fn write(list: &str, kind: Type) -> io::Result<()> {
    let key = CURRENT_USER.create(KEY)?;
    if list.is_empty() {
        key.remove_value(NAME)?;
    } else if kind == Type::ExpandString {
        key.set_expand_string(NAME, list)?;
    } else {
        key.set_string(NAME, list)?;
    }
    Ok(())
}

fn change(changed: impl FnOnce(&str) -> String) -> Result<(), Diagnosis> {
    let (before, kind) = read().map_err(|error| Diagnosis::io("read your PATH", &error))?;
    let after = changed(&before);
    if after == before {
        return Ok(());
    }
    write(&after, kind).map_err(|error| Diagnosis::io("change your PATH", &error))
}
