//! The `swoosh-pkid` program.

fn main() -> std::process::ExitCode {
    swoosh_pkid::main()
}
