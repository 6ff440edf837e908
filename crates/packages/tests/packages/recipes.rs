use patchbay_config::split_command_line;
use patchbay_packages::{Recipe, Unlockable};
use proptest::prelude::*;

fn read(line: &str) -> (Option<Result<Recipe, Unlockable>>, Vec<String>) {
    let mut words = split_command_line(line).unwrap();
    let command = words.remove(0);
    (Recipe::read(&command, &words), words)
}

#[test]
fn the_package_and_the_servers_own_arguments_are_found_however_the_runner_is_written() {
    for (line, name, version) in [
        ("npx -y notes --flag x", "notes", None),
        ("npx --yes --quiet @acme/notes@1.2.3 --flag x", "@acme/notes", Some("1.2.3")),
        ("npx -y -- notes@latest --flag x", "notes", None),
        ("npx notes@^1.2 --flag x", "notes", None),
        ("npx --registry http://127.0.0.1:1 notes@v1.0.0 --flag x", "notes", Some("1.0.0")),
        ("npx -y -p notes@1.0.0 --package=other notes-server --flag x", "notes", Some("1.0.0")),
        (r"cmd /c npx -y notes --flag x", "notes", None),
        (r"'C:\Program Files\nodejs\NPX.CMD' -y notes --flag x", "notes", None),
        ("npm exec --yes -- notes --flag x", "notes", None),
        ("npm exec notes -- --flag x", "notes", None),
        ("pnpm --silent dlx notes --flag x", "notes", None),
        ("pnpm --package=notes dlx notes-server --flag x", "notes", None),
        ("bunx --bun notes --flag x", "notes", None),
        ("bun x notes --flag x", "notes", None),
        ("uvx notes --flag x", "notes", None),
        ("/opt/uv/uvx notes@1.2 --flag x", "notes", Some("1.2")),
        ("uvx --python 3.12 --with 'a>=1,<2,b[c,d]' 'notes[all]==1.2' --flag x", "notes", Some("1.2")),
        ("uv tool run --from 'notes>=1,<2' notes-server --flag x", "notes", None),
        ("pipx run --spec notes==1.2 notes-server --flag x", "notes", Some("1.2")),
        ("docker run -i --rm -e KEY -v a:b --network=host acme/notes:1 --flag x", "acme/notes", None),
        ("podman run -it localhost:5000/notes --flag x", "localhost:5000/notes", None),
    ] {
        let (recipe, args) = read(line);
        let recipe = recipe.expect(line).expect(line);
        assert_eq!((recipe.name.as_str(), recipe.pinned_version()), (name, version), "{line}");
        assert_eq!(recipe.server_arguments(&args), ["--flag", "x"], "{line}");
    }
}

#[test]
fn what_cannot_be_locked_says_why() {
    for (line, reason) in [
        ("npx -y", "names no package"),
        ("npx --node-options=--inspect notes", "`--node-options`"),
        ("npx -y github:acme/notes", "not from a registry"),
        ("npx -y acme/notes", "not from a registry"),
        ("npx -y ./notes", "not from a registry"),
        ("npx -y notes.tgz", "not from a registry"),
        ("npx -y notes@npm:other", "not from a registry"),
        ("npx -y notes@file:../notes", "not from a registry"),
        ("npx -y ${PACKAGE}", "a variable"),
        ("npx -p notes ../../run", "not part of its package"),
        ("npm exec notes --flag", "for its own"),
        ("yarn dlx notes", "Yarn"),
        ("uvx --from git+https://example.com/notes notes", "not from a registry"),
        ("uvx --from . notes", "not from a registry"),
        ("uvx --with-editable . notes", "`--with-editable`"),
        ("uvx python server.py", "Python itself"),
        ("pipx run server.py", "not from a registry"),
        ("docker run --unheard-of notes", "`--unheard-of`"),
        ("docker run -i notes@sha256:0123", "by its digest"),
    ] {
        let Unlockable(said) = read(line).0.expect(line).expect_err(line);
        assert!(said.contains(reason), "{line}: {said}");
    }
}

#[test]
fn other_commands_are_no_runners() {
    for line in
        ["node server.js", "uv run server.py", "pnpm start", "npm run serve", "docker compose run notes", "cmd /c"]
    {
        assert_eq!(read(line).0, None, "{line}");
    }
}

#[test]
fn only_what_is_installed_tells_two_recipes_apart() {
    let recipe = |line| read(line).0.unwrap().unwrap();
    assert!(recipe("npx -y notes --one").wants_the_same_as(&recipe("bunx notes --two")));
    assert!(!recipe("npx -y notes").wants_the_same_as(&recipe("npx -y notes@1.0.0")));
    assert!(!recipe("npx -y notes").wants_the_same_as(&recipe("uvx notes")));
    assert!(!recipe("uvx notes").wants_the_same_as(&recipe("uvx --python 3.12 notes")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(20), ..Default::default() })]

    #[test]
    fn no_command_line_gives_a_package_that_reads_as_an_option(
        command in "npx|npm|pnpm|bunx|uvx|pipx|docker|cmd",
        args in prop::collection::vec("run|exec|dlx|/c|npx|--|-p|--from|--with|-y|[-@/=\\[\\],.a1é ]{0,6}", 0..6),
    ) {
        if let Some(Ok(recipe)) = Recipe::read(&command, &args) {
            prop_assert!(!recipe.name.is_empty() && !recipe.name.starts_with('-'));
            prop_assert!(recipe.server_arguments(&args).len() < args.len());
        }
    }
}
