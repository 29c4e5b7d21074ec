//! Help, completions, pipes and memory.

use std::process::Stdio;

use crate::support::{Desk, plane, texts};

#[test]
fn every_command_has_help_with_an_example_and_is_completed() {
    let desk = Desk::with(&[]);
    let (help, _) = desk.texts("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands =
        listed.take_while(|line| !line.is_empty()).filter_map(|line| line[2..].split(' ').next());
    let commands: Vec<&str> = commands.filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.len() >= 9, "{help}");
    let (script, _) = desk.texts("completions fish");
    for command in commands {
        let (help, _) = desk.texts(&format!("{command} --help"));
        let (_, examples) = help.split_once("\nExample").expect(command);
        assert!(examples.contains(&format!("microbayes {command} ")), "{help}");
        assert!(script.contains(&format!("-a \"{command}\"")), "{command}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let desk = Desk::with(&plane(30));
    for arguments in
        ["regress log.csv --y y --x a", "regress log.csv --y y --x a --json", "completions zsh"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            desk.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(texts(output, 0).1, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_a_piped_log() {
    use std::io::Write;
    let desk = Desk::with(&plane(10_000));
    let log = desk.read_text("log.csv");
    let (header, rows) = log.split_at("a,b,y\n".len());
    for command in [
        "regress - --y y --x a,b",
        "estimate - --column y --model normal",
        "changepoints - --column y",
    ] {
        let mut command = desk.command(&format!("{command} --json"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(header.as_bytes()).unwrap();
        let mut peak_kb_after = |copies: usize| -> u64 {
            (0..copies).for_each(|_| input.write_all(rows.as_bytes()).unwrap());
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
            line.split_whitespace().nth(1).unwrap().parse().unwrap()
        };
        let (early, late) = (peak_kb_after(20), peak_kb_after(50));
        drop(input);
        texts(child.wait_with_output().unwrap(), 0);
        // Keeping even one float a row would add 3,900 kB.
        assert!(late < early + 3000 && late < 50_000, "{command:?}: {early} kB, then {late} kB");
    }
}
