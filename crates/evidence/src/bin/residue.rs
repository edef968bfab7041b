//! Checks that an operation on secrets leaves nothing on the stack below the part that it wipes.
//!
//! Usage: `residue`, from a release build, on Linux. Each operation runs on a stack of zeros, which is then read back.

use std::fs::File;
use std::hint::black_box;
use std::os::unix::fs::FileExt;
use std::process::ExitCode;

use swoosh_core::{Backend, KeySpec, SealedKey, SecretKey, Suite};
use swoosh_kem::Scheme;
use swoosh_kwaay::Identity;

/// The bytes of stack that are examined, which is more than any operation uses.
const DEPTH: usize = 256 << 10;
/// The bytes at the top that may stay dirty. The frames outside the wiped part, which hold public values and pointers,
/// are no deeper than this.
const ALLOWED: usize = 8 << 10;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<ExitCode> {
    let mut probe = Probe { memory: File::open("/proc/self/mem")?, is_clean: true };
    for &backend in Backend::ALL.iter().filter(|backend| backend.is_available()) {
        backend.select()?;
        for suite in [Suite::SwooshX25519, Suite::Ring8kX25519, Suite::Ring16kX25519] {
            swoosh(&mut probe, suite)?;
        }
    }
    kems(&mut probe)?;
    kwaay(&mut probe)?;
    let is_clean = probe.is_clean;

    probe.run("the planted residue", || _ = black_box(&[1u8; 2 * ALLOWED].map(black_box)))?;
    assert!(!probe.is_clean, "the planted residue was not found");
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn swoosh(probe: &mut Probe, suite: Suite) -> Result<()> {
    let name = |operation| format!("{operation} in {suite} on {}", Backend::current());
    let spec = KeySpec::new("alice".parse()?).with_suite(suite);
    // This streams the paper's matrix if it is the first use, and the proofs below keep it.
    probe.run(&name("keygen"), || spec.secret_key(&[1; 32].into()))?;
    let (_, peer) = KeySpec::new("bob".parse()?).with_suite(suite).generate()?;
    let (key, _) = probe.run(&name("keygen with a proof"), || spec.generate())??;
    probe.run(&name("sign"), || key.sign(b""))??;
    let file = probe.run(&name("writing a key"), || key.to_cbor())?;
    probe.run(&name("reading a key"), || SecretKey::from_bytes(&file))??;
    // The first derivation loads the secret key, and the second the peer's.
    for _ in 0..3 {
        probe.run(&name("derive"), || key.derive(&peer)?.key(b"", 32))??;
    }
    let sealed: SealedKey = probe.run(&name("seal"), || key.seal("x"))??;
    probe.run(&name("unseal"), || sealed.open("x"))??;
    Ok(())
}

fn kems(probe: &mut Probe) -> Result<()> {
    for &scheme in Scheme::ALL {
        let (key, public) = probe.run(&format!("{scheme} keygen"), || scheme.generate())??;
        let key = probe.run(&format!("{scheme} import"), || swoosh_kem::SecretKey::from_bytes(&key.to_cbor()))??;
        let (ciphertext, _) = probe.run(&format!("{scheme} encaps"), || public.encapsulate())??;
        probe.run(&format!("{scheme} decaps"), || key.decapsulate(&ciphertext))??;
    }
    Ok(())
}

fn kwaay(probe: &mut Probe) -> Result<()> {
    let party = |id: &str| KeySpec::new(id.parse()?).generate();
    let (alice, alice_public) = party("alice")?;
    let (bob, bob_public) = party("bob")?;
    let (alice, bob) = probe.run("identity", || (Identity::new(&alice), Identity::new(&bob)))?;
    let (offer, prekey) = probe.run("offer", || bob.offer())??;
    let (hello, _) = probe.run("start", || alice.start(&bob_public, &offer))??;
    let batch = [hello.check(&alice_public)?];
    probe.run("accept", || prekey.accept(&bob, &batch))??;
    Ok(())
}

/// Reads this process's stack back, and remembers whether any operation left something on it.
struct Probe {
    memory: File,
    is_clean: bool,
}

impl Probe {
    /// Runs `operation` on a stack of zeros, and reports it under `name` if it leaves the stack dirty.
    #[inline(never)]
    fn run<T>(&mut self, name: &str, operation: impl FnOnce() -> T) -> Result<T> {
        let mut stack = vec![0; DEPTH];
        let top = std::ptr::from_ref(black_box(&stack)).addr();
        zeroize::zeroize_stack::<{ DEPTH + 4096 }>();
        let result = in_own_frame(operation);
        self.memory.read_exact_at(&mut stack, (top - DEPTH) as u64)?;
        // Wiping leaves a return address or two at its own far end.
        let dirty = stack[..DEPTH - ALLOWED].iter().filter(|&&byte| byte != 0).count();
        if dirty > 64 {
            let depth = DEPTH - stack.iter().position(|&byte| byte != 0).unwrap_or(DEPTH);
            println!("{name} leaves {dirty} bytes, down to {} KiB", depth >> 10);
            self.is_clean = false;
        }
        Ok(result)
    }
}

#[inline(never)]
fn in_own_frame<T>(operation: impl FnOnce() -> T) -> T {
    operation()
}
