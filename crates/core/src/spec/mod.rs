//! The public choices that go into a key, and the names by which it is known.

mod names;
mod suite;

use std::fmt;
use std::str::FromStr;

use self::names::serde_as_text;
pub use self::names::{Fingerprint, Id};
pub(crate) use self::suite::LatticeKind;
pub use self::suite::Suite;
use crate::{Error, Usage};

/// A key's id, suite and sides. All three are bound into the key, and none can be changed later.
///
/// ```
/// use swoosh_core::{KeySpec, Sides};
///
/// // With fixed roles, each key needs one side and is half the size.
/// let (client, _) = KeySpec::new("client".parse()?).with_sides(Sides::Left).generate()?;
/// let (_, server_public) = KeySpec::new("server".parse()?).with_sides(Sides::Right).generate()?;
/// let key = client.derive(&server_public)?.key(b"", 32)?;
/// # Ok::<(), swoosh_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KeySpec {
    id: Id,
    suite: Suite,
    sides: Sides,
}

impl KeySpec {
    /// Describes a key of the default suite with both sides, which pairs with any other such key.
    pub fn new(id: Id) -> Self {
        Self { id, suite: Suite::default(), sides: Sides::default() }
    }

    /// Chooses the suite. In a ring suite the sides become [`Sides::Both`], whatever was chosen before.
    #[must_use]
    pub fn with_suite(self, suite: Suite) -> Self {
        let sides = self.sides;
        Self { suite, ..self }.with_sides(sides)
    }

    /// Chooses the sides. It has no effect in a ring suite, whose keys always have both: such a key can play every
    /// role that was asked for, and one side would be no smaller. [`Suite::allows_one_side`] tells the suites apart.
    #[must_use]
    pub fn with_sides(self, sides: Sides) -> Self {
        let sides = if self.suite.allows_one_side() { sides } else { Sides::Both };
        Self { sides, ..self }
    }

    /// The owner's name.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// The algorithms.
    pub fn suite(&self) -> Suite {
        self.suite
    }

    /// The roles that the key can play.
    pub fn sides(&self) -> Sides {
        self.sides
    }

    /// Returns the header that binds the spec into every hash of the key: u8(suite) ‖ u8(sides) ‖ u8(length of id) ‖
    /// id.
    pub(crate) fn header(&self) -> Vec<u8> {
        let id = self.id.as_str().as_bytes();
        [&[self.suite as u8, self.sides as u8, id.len() as u8], id].concat()
    }
}

/// The roles that a key can play. In every exchange one key plays left and the other right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sides {
    /// `left`: half the size, and pairs with any key that has a right side.
    Left = 1,
    /// `right`: half the size, and pairs with any key that has a left side.
    Right = 2,
    /// `both`: pairs with any key.
    #[default]
    Both = 3,
}

impl Sides {
    /// The name in files and on the command line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Both => "both",
        }
    }
}

impl fmt::Display for Sides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Sides {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [Self::Left, Self::Right, Self::Both];
        all.into_iter().find(|sides| sides.as_str() == name).ok_or(Usage::UnknownSides.into())
    }
}

serde_as_text!(Sides);

/// The role that a key plays in one exchange. In the paper's lattice, the side of the matrix on which its vector stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Left,
    Right,
}

impl Side {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}
