//! The commands in the manual print what it shows.

use std::path::Path;

use crate::shell::{Shell, repository};

/// Runs each `$ ` line of the page's `console` blocks, in one folder, and has `check` compare what it prints.
fn run_page(path: &Path, check: impl Fn(&str, &str, &str)) {
    let shell = Shell::new();
    let page = std::fs::read_to_string(repository().join(path)).unwrap();
    shell.run("ln -s $DATA testdata");

    let blocks = page.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!steps.is_empty());

    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        check(command, shell.run(&format!("{{ {command}; }} 2>&1")).trim_end(), shown);
    }
}

fn check_page(path: &str) {
    run_page(path.as_ref(), |command, printed, shown| assert_eq!(printed, shown, "{command}"));
}

#[test]
fn the_commands_of_the_last_release_give_the_same_data() {
    let data = |text: &str| {
        text.lines().filter(|line| !line.starts_with("seqtool: ")).collect::<Vec<_>>().join("\n")
    };
    for page in std::fs::read_dir(repository().join("promises/pages")).unwrap() {
        run_page(&page.unwrap().path(), |command, printed, shown| {
            assert_eq!(data(printed), data(shown), "{command}")
        });
    }
}

#[test]
fn the_readme_works() {
    check_page("README.md");
}

#[test]
fn the_tutorial_works() {
    check_page("docs/tutorial.md");
}

#[test]
fn the_walk_through_of_a_warehouse_works() {
    check_page("docs/warehouse.md");
}

#[test]
fn the_pages_on_tables_as_output_work() {
    check_page("docs/folders.md");
    check_page("docs/lake.md");
}

#[test]
fn the_page_on_losses_works() {
    check_page("docs/losses.md");
}

#[test]
fn the_recipes_work() {
    check_page("docs/recipes.md");
}

#[test]
fn the_page_on_writables_works() {
    check_page("docs/writables.md");
}
