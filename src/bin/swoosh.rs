//! The `swoosh` program.

fn main() -> std::process::ExitCode {
    swoosh_cli::main()
}
