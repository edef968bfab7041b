//! The one public matrix A, of 4.2 MB. Each form is expanded on first use and then kept.

use std::sync::LazyLock;

use shake::{ExtendableOutput, Shake128, Update, XofReader};

use super::arithmetic::Q;
use super::{N, Vector};

const LABEL: &[u8] = b"swoosh-v1 frodokex matrix";

/// The rows of A, by which a receiver multiplies.
pub(super) static ROWS: LazyLock<Vec<Vector>> = LazyLock::new(|| (0..N).map(row).collect());

/// The columns of A, by which a sender multiplies.
pub(super) static COLUMNS: LazyLock<Vec<Vector>> = LazyLock::new(|| {
    let mut columns = vec![[0; N]; N];
    for i in 0..N {
        for (column, entry) in columns.iter_mut().zip(row(i)) {
            column[i] = entry;
        }
    }
    columns
});

/// Expands row i from SHAKE128(label ‖ u16(i)): it keeps the low 15 bits of each word, and skips values of q or more.
fn row(i: usize) -> Vector {
    let mut stream = Shake128::default().chain(LABEL).chain((i as u16).to_le_bytes()).finalize_xof();
    let mut row = [0; N];
    let mut filled = 0;
    // One block of the sponge.
    let mut words = [[0; 2]; 84];
    while filled < N {
        stream.read(words.as_flattened_mut());
        let entries = words.iter().map(|&word| i16::from_le_bytes(word) & 0x7fff).filter(|&entry| entry < Q as i16);
        for (slot, entry) in row[filled..].iter_mut().zip(entries) {
            *slot = entry;
            filled += 1;
        }
    }
    row
}
