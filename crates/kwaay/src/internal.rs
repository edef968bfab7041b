//! For the project's benchmark, fuzzing and constant-time check. **It is no part of the interface**, and changes without
//! notice.

use swoosh_core::PublicKey;

pub use crate::frodokex::{Receiver, Sender};
pub use crate::protocol::Coins;
use crate::{Error, Hello, Identity, Offer, Prekey, SessionKey};

/// Makes an offer as [`Identity::offer`] does, with the caller's randomness.
pub fn offer_with(own: &Identity<'_>, coins: Coins) -> Result<(Offer, Prekey), Error> {
    own.offer_with(coins)
}

/// Starts a session as [`Identity::start`] does, with the caller's randomness.
pub fn start_with(
    own: &Identity<'_>,
    peer: &PublicKey,
    offer: &Offer,
    coins: Coins,
) -> Result<(Hello, SessionKey), Error> {
    own.check_offer(peer, offer)?;
    own.send(offer, coins)
}

/// Decodes the prekey in a file of a store, if it is whole.
pub fn read_prekey(bytes: &[u8]) -> Option<Prekey> {
    crate::store::decode(bytes).ok()
}
