//! The one public matrix A, of 4.2 MB. Each form is expanded on first use and then kept.

use std::sync::LazyLock;

use shake::{ExtendableOutput, Shake128, Update, XofReader};

use super::arithmetic::Q;
use super::{N, Vector};

const LABEL: &[u8] = b"swoosh-v1 frodokex matrix";

/// What a receiver multiplies by.
pub(super) static ROWS: LazyLock<Vec<Vector>> = LazyLock::new(|| (0..N).map(row).collect());

/// What a sender multiplies by.
pub(super) static COLUMNS: LazyLock<Vec<Vector>> = LazyLock::new(|| {
    let mut columns = vec![[0; N]; N];
    for i in 0..N {
        columns.iter_mut().zip(row(i)).for_each(|(column, entry)| column[i] = entry);
    }
    columns
});

fn row(i: usize) -> Vector {
    let mut stream = Shake128::default().chain(LABEL).chain((i as u16).to_le_bytes()).finalize_xof();
    let (mut row, mut filled) = ([0; N], 0);
    // One block of the sponge.
    let mut words = [[0; 2]; 84];
    while filled < N {
        stream.read(words.as_flattened_mut());
        let entries = words.iter().map(|&word| i16::from_le_bytes(word) & 0x7fff).filter(|&entry| entry < Q as i16);
        filled += row[filled..].iter_mut().zip(entries).map(|(slot, entry)| *slot = entry).count();
    }
    row
}
