//! The `swoosh-pkid` program.

/// Small entries that last are made among large keys that pass. With glibc's allocator the holes between them add up.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    swoosh_pkid::main()
}
