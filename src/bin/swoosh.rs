//! The `swoosh` program.

/// The allocator. A command lives for milliseconds, and with the system's allocator a third of them go to page faults.
/// This one asks for huge pages, and uses freed memory again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    swoosh_cli::main()
}
