//! The `microbayes` command.

fn main() -> std::process::ExitCode {
    microbayes_cli::main()
}
