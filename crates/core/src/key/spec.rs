//! The public choices that go into a key.

use std::fmt;
use std::str::FromStr;

use super::names::serde_as_text;
use crate::{Error, Id, Usage};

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
    /// A key of the default suite with both sides, which pairs with any other such key.
    pub fn new(id: Id) -> Self {
        Self { id, suite: Suite::default(), sides: Sides::default() }
    }

    /// Chooses the suite.
    #[must_use]
    pub fn with_suite(self, suite: Suite) -> Self {
        Self { suite, ..self }
    }

    /// Chooses the sides.
    #[must_use]
    pub fn with_sides(self, sides: Sides) -> Self {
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

    pub(crate) fn header(&self) -> Vec<u8> {
        let id = self.id.as_str().as_bytes();
        [&[self.suite as u8, self.sides as u8, id.len() as u8], id].concat()
    }
}

/// The algorithms of a key. Only keys of one suite can be combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Suite {
    /// `swoosh`: the paper's scheme alone.
    Swoosh = 1,
    /// `swoosh-x25519`: the same combined with X25519, so that a classical attacker must break both.
    #[default]
    SwooshX25519 = 2,
}

impl Suite {
    /// The name in files and on the command line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Swoosh => "swoosh",
            Self::SwooshX25519 => "swoosh-x25519",
        }
    }

    pub(crate) fn has_x25519(self) -> bool {
        self == Self::SwooshX25519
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

    /// The sides present, left first.
    pub(crate) fn each(self) -> &'static [Side] {
        match self {
            Self::Left => &[Side::Left],
            Self::Right => &[Side::Right],
            Self::Both => &[Side::Left, Side::Right],
        }
    }
}

macro_rules! named {
    ($name:ident: $($variant:ident),+; else $error:expr) => {
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                [$(Self::$variant),+].into_iter().find(|value| value.as_str() == name).ok_or($error.into())
            }
        }

        serde_as_text!($name);
    };
}

named!(Suite: Swoosh, SwooshX25519; else Usage::UnknownSuite);
named!(Sides: Left, Right, Both; else Usage::UnknownSides);

/// The side of the matrix on which a vector stands.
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
