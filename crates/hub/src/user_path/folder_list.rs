//! Adds a folder to a PATH of Windows or takes it out, and keeps every other character.

pub(super) fn contains(list: &str, folder: &str) -> bool {
    list.split(';').any(|listed| is_same_folder(listed, folder))
}

pub(super) fn with(list: &str, folder: &str) -> String {
    if contains(list, folder) {
        list.to_owned()
    } else if list.is_empty() {
        folder.to_owned()
    } else if list.ends_with(';') {
        format!("{list}{folder};")
    } else {
        format!("{list};{folder}")
    }
}

pub(super) fn without(list: &str, folder: &str) -> String {
    let others: Vec<&str> = list.split(';').filter(|listed| !is_same_folder(listed, folder)).collect();
    others.join(";")
}

fn is_same_folder(one: &str, other: &str) -> bool {
    let normalized = |folder: &str| folder.trim_matches('"').trim_end_matches('\\').to_lowercase();
    normalized(one) == normalized(other)
}

#[cfg(test)]
mod tests {
    use super::{contains, with, without};

    const FOLDER: &str = r"C:\Users\Zoë Li\Patchbay";

    #[test]
    fn a_folder_is_added_once_and_its_removal_gives_back_the_same_text() {
        let namesakes = r"C:\Users\Zoë Li\Patchbay2;C:\Users\Zoë Li\Patchbay\bin";
        for list in ["", ";", r"%USERPROFILE%\bin", r"C:\a;;C:\b;", r#""C:\a;b";C:\c"#, namesakes] {
            let added = with(list, FOLDER);
            assert!(added.starts_with(list) && contains(&added, FOLDER) && !contains(list, FOLDER), "{added}");
            assert_eq!(with(&added, FOLDER), added);
            assert_eq!(without(&added, FOLDER), list);
        }
    }

    #[test]
    fn case_quotes_and_a_last_backslash_make_no_other_folder() {
        assert_eq!(without(r#"C:\a;"c:\users\ZOË LI\patchbay\";C:\b"#, FOLDER), r"C:\a;C:\b");
    }
}
