//! Catches mistakes in the rules of `disabled_tools` and `ask_tools`, such as a typo or a merged name. A rule that
//! matched no tool would let through what it was meant to hold back.

use patchbay_config::{Identity, MCPServerConfigV2, Settings, ToolChoice, setting_in_words};
use patchbay_connection::MCPTool;

/// Most shorter names are within a letter of each other, so a difference of one letter is no sign of a typo.
const MIN_BYTES_FOR_TYPO: usize = 4;

/// An entry's settings, where a rule that has a tool's merged name, `SERVER__TOOL`, also holds for `TOOL`.
pub(crate) fn settings_with_own_tool_names(config: &MCPServerConfigV2, server: &Identity) -> Settings {
    let mut settings = config.settings.clone();
    for rules in [&mut settings.disabled_tools, &mut settings.ask_tools] {
        let own_names: Vec<String> =
            rules.iter().filter_map(|rule| without_prefix(rule, server)).map(str::to_owned).collect();
        rules.extend(own_names);
    }
    settings
}

/// The rule may be from before a rename, so each of the server's names is tried.
fn without_prefix<'a>(rule: &'a str, server: &Identity) -> Option<&'a str> {
    server.names().find_map(|name| rule.strip_prefix(name)?.strip_prefix("__"))
}

/// A warning for each rule that matches none of the server's tools.
pub(crate) fn unmatched_rules(settings: &Settings, server: &Identity, tools: &[MCPTool]) -> Vec<String> {
    let matches_a_tool = |rule: &str| {
        let choice = ToolChoice { enabled_tools: Some(vec![rule.to_owned()]), ..ToolChoice::default() };
        tools.iter().any(|tool| choice.has(tool.name()))
    };
    let mut sentences = Vec::new();
    for (key, rules) in [("disabled_tools", &settings.disabled_tools), ("ask_tools", &settings.ask_tools)] {
        for rule in rules {
            let is_exception = rule.starts_with('!');
            let is_merged_name = without_prefix(rule, server).is_some_and(matches_a_tool);
            if !is_exception && !is_merged_name && !matches_a_tool(rule) {
                let meant = tools.iter().map(MCPTool::name).find(|tool| could_be_meant(rule, tool));
                let outcome = match meant {
                    Some(tool) => format!("is taken to mean `{tool}`"),
                    None => "holds nothing back".to_owned(),
                };
                let setting = setting_in_words(key);
                sentences.push(format!("`{rule}` in {setting} matches none of its tools, so it {outcome}"));
            }
        }
    }
    sentences
}

/// Whether one of the rules names none of the server's tools, and was probably meant to name `tool`.
pub(crate) fn is_meant_by_a_typo(rules: &[String], tool: &str, tools: &[MCPTool]) -> bool {
    let names_a_tool = |rule: &str| tools.iter().any(|listed| listed.name() == rule);
    // Until the server has been listed, nothing tells a typo from another tool's name. The gate is asked again then.
    !tools.is_empty() && rules.iter().any(|rule| could_be_meant(rule, tool) && !names_a_tool(rule))
}

/// Whether the two differ only in case and punctuation, or by one wrong, missing, extra or swapped letter.
fn could_be_meant(rule: &str, tool: &str) -> bool {
    if rule.starts_with('!') || rule.contains('*') {
        return false;
    }
    if letters(rule).eq(letters(tool)) {
        return true;
    }
    if rule.len().max(tool.len()) < MIN_BYTES_FOR_TYPO {
        return false;
    }
    // Without the start and the end that both share, at most one letter each or two swapped letters may be left.
    let same_start = rule.bytes().zip(tool.bytes()).take_while(|(one, other)| one == other).count();
    let rule = &rule.as_bytes()[same_start..];
    let tool = &tool.as_bytes()[same_start..];
    let same_end = rule.iter().rev().zip(tool.iter().rev()).take_while(|(one, other)| one == other).count();
    match (&rule[..rule.len() - same_end], &tool[..tool.len() - same_end]) {
        ([] | [_], [] | [_]) => true,
        ([first, second], swapped) => swapped == [*second, *first],
        _ => false,
    }
}

/// This runs for each rule in each call, so it does not allocate as `patchbay_wire::loose_spelling` does.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::could_be_meant;

    #[test]
    fn a_typo_is_one_letter_or_another_style() {
        for rule in ["git_comit", "git_committ", "git_cammit", "git_commti", "GitCommit", "git-commit"] {
            assert!(could_be_meant(rule, "git_commit"), "{rule}");
        }
        for rule in ["git_com", "git_checkout", "git_commi*", "!git_comit", "commit"] {
            assert!(!could_be_meant(rule, "git_commit"), "{rule}");
        }
        assert!(!could_be_meant("add", "and"));
    }
}
