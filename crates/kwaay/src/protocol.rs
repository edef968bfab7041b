//! Init, Send and BatchReceive, from Figure 7 of the paper.

use std::collections::HashSet;
use std::fmt;

use ml_kem::{Decapsulate, DecapsulationKey768, KeyInit};
use subtle::Choice;
use swoosh_base::{Wiped, declassified, fill_random, scrubbing_stack};
use swoosh_core::{Fingerprint, PublicKey};

use crate::frodokex::{self, Receiver, Sender};
use crate::hash::hash;
use crate::identity::{Bundle, Party, SignedPrekey};
use crate::messages::Ciphertexts;
use crate::{Error, Hello, Identity, Offer, OfferId};

/// The secret behind an [`Offer`]. It serves one batch, cannot be copied, and is wiped on drop.
pub struct Prekey {
    pub(crate) owner: Fingerprint,
    pub(crate) public: SignedPrekey,
    pub(crate) coins: Coins,
}

/// A hello whose signatures have been checked, and found good or bad. That takes no secret, so it may be done ahead and
/// on any thread.
#[derive(Clone, Debug)]
pub struct CheckedHello {
    pub(crate) hello: Hello,
    pub(crate) is_signed: bool,
}

/// The 32 bytes that both parties get. They are wiped on drop, and compare in constant time.
#[derive(Debug, PartialEq, Eq)]
pub struct SessionKey(Wiped<u8>);

/// The randomness of one offer or hello. It comes from the system, never from a long-term key.
pub struct Coins {
    /// The seed of all that FrodoKEX+ draws: 32 bytes.
    pub split: Wiped<u8>,
    /// The receiver's ML-KEM seed, or the sender's two ML-KEM messages: 64 bytes.
    pub kem: Wiped<u8>,
}

impl Coins {
    fn random() -> Result<Self, Error> {
        let mut split = Wiped::zeroed(32);
        let mut kem = Wiped::zeroed(64);
        fill_random(&mut split).map_err(|_| Error::Randomness)?;
        fill_random(&mut kem).map_err(|_| Error::Randomness)?;
        Ok(Self { split, kem })
    }

    /// Expands a receiver's one-time ML-KEM key.
    pub(crate) fn kem_key(&self) -> DecapsulationKey768 {
        DecapsulationKey768::new_from_slice(&self.kem).expect("any 64 bytes are a seed")
    }
}

impl Identity<'_> {
    /// Makes a fresh prekey, and the offer to publish for it.
    pub fn offer(&self) -> Result<(Offer, Prekey), Error> {
        self.offer_with(Coins::random()?)
    }

    /// Checks that `offer` is from `peer`, and answers it. The sender's own prekey is made and destroyed here.
    ///
    /// An offer counts only while `peer` is its owner's current key, which the caller must know.
    pub fn start(&self, peer: &PublicKey, offer: &Offer) -> Result<(Hello, SessionKey), Error> {
        self.check_offer(peer, offer)?;
        self.send(offer, Coins::random()?)
    }

    /// Makes a prekey and its offer from `coins`. This is the paper's Init, for a receiver.
    pub(crate) fn offer_with(&self, coins: Coins) -> Result<(Offer, Prekey), Error> {
        scrubbing_stack(|| {
            let split = Receiver::new(&coins.split).public_key();
            let kem = coins.kem_key().encapsulation_key().clone();
            let bundle = self.sign(split, Some(kem))?;
            let prekey = Prekey { owner: self.key.fingerprint(), public: bundle.prekey.clone(), coins };
            Ok((Offer(bundle), prekey))
        })
    }

    /// Checks that `offer` is signed by `peer`, and that `peer` is somebody else.
    pub(crate) fn check_offer(&self, peer: &PublicKey, offer: &Offer) -> Result<(), Error> {
        if peer.id() == self.key.id() {
            return Err(Error::SameId);
        }
        if offer.0.is_signed_by(peer)? { Ok(()) } else { Err(Error::ForgedOffer) }
    }

    /// Answers an offer that has been checked. This is the paper's Init, for a sender, and then its Send.
    pub(crate) fn send(&self, offer: &Offer, coins: Coins) -> Result<(Hello, SessionKey), Error> {
        scrubbing_stack(|| {
            let sender = Sender::new(&coins.split);
            let bundle = self.sign(sender.public_key().clone(), None)?;
            let encapsulated = sender.encapsulate(&offer.0.prekey.split, &coins.split);
            Ok(Hello::complete(bundle, offer, encapsulated, &coins))
        })
    }
}

impl Hello {
    /// Verifies the signatures under `sender`, which must be the key that the hello names and its owner's current one.
    ///
    /// A bad signature is no error here. It voids this hello, and no other, when the batch is accepted.
    pub fn check(self, sender: &PublicKey) -> Result<CheckedHello, Error> {
        Ok(CheckedHello { is_signed: self.sender.is_signed_by(sender)?, hello: self })
    }

    /// Adds the two ML-KEM ciphertexts, and derives the session key. This part of Send needs no secret of the sender.
    pub(crate) fn complete(
        sender: Bundle,
        offer: &Offer,
        (split, split_secret): (frodokex::Ciphertext, Wiped<u8>),
        coins: &Coins,
    ) -> (Self, SessionKey) {
        let Bundle { party: receiver, prekey, .. } = &offer.0;
        let messages = coins.kem.as_chunks::<32>().0;
        let (long_term, long_term_secret) = receiver.kem.encapsulate_deterministic(&messages[0].into());
        let ephemeral_key = prekey.kem.as_ref().expect("an offer has a KEM key");
        let (ephemeral, ephemeral_secret) = ephemeral_key.encapsulate_deterministic(&messages[1].into());
        let hello = Self { sender, offer: offer.id(), ciphertexts: Ciphertexts { long_term, ephemeral, split } };
        let key = SessionKey::derive([&long_term_secret, &ephemeral_secret, &split_secret], &hello, receiver, prekey);
        (hello, key)
    }
}

impl CheckedHello {
    /// The hello itself.
    pub fn hello(&self) -> &Hello {
        &self.hello
    }
}

impl Prekey {
    /// Returns a session key for each hello, in order, or `None` for one whose signatures are bad.
    ///
    /// If any hello fails its tag, the whole batch is [`Error::Rejected`]. Neither the error nor the time taken shows
    /// which. The prekey is gone whatever the result, because repeated verdicts would reveal it. This is the paper's
    /// BatchReceive.
    pub fn accept(self, own: &Identity<'_>, batch: &[CheckedHello]) -> Result<Vec<Option<SessionKey>>, Error> {
        self.check_batch(own, batch)?;
        scrubbing_stack(|| {
            let party = own.party();
            let receiver = Receiver::new(&self.coins.split);
            let kem = self.coins.kem_key();

            let mut all_authentic = Choice::from(1);
            let mut keys = Vec::with_capacity(batch.len());
            for CheckedHello { hello, is_signed } in batch {
                if !is_signed {
                    keys.push(None);
                    continue;
                }
                let Ciphertexts { long_term, ephemeral, split } = &hello.ciphertexts;
                let long_term_secret = own.kem.decapsulate(long_term);
                let ephemeral_secret = kem.decapsulate(ephemeral);
                let (split_secret, is_authentic) =
                    receiver.decapsulate(&self.public.split, &hello.sender.prekey.split, split);
                all_authentic &= is_authentic;
                let secrets = [&long_term_secret[..], &ephemeral_secret, &split_secret];
                keys.push(Some(SessionKey::derive(secrets, hello, &party, &self.public)));
            }
            // The one bit that a prekey may ever give away.
            if declassified(all_authentic.unwrap_u8()) == 1 { Ok(keys) } else { Err(Error::Rejected) }
        })
    }

    /// The offer that it belongs to.
    pub fn offer(&self) -> OfferId {
        OfferId::of(self.owner, &self.public)
    }

    /// Makes the checks on a batch that need no secret, and so do not use up the prekey.
    pub(crate) fn check_batch(&self, own: &Identity<'_>, batch: &[CheckedHello]) -> Result<(), Error> {
        if self.owner != own.key.fingerprint() {
            return Err(Error::OtherOwner(self.owner));
        }
        if offer_of(batch)? != self.offer() {
            return Err(Error::OtherOffer);
        }
        // Anyone can put a name on a hello with bad signatures, so those do not count against its owner.
        let mut senders = HashSet::new();
        for sender in batch.iter().filter(|checked| checked.is_signed).map(|checked| checked.hello.sender()) {
            if sender == own.key.id() {
                return Err(Error::SameId);
            }
            if !senders.insert(sender) {
                return Err(Error::DuplicateSender(sender.clone()));
            }
        }
        Ok(())
    }
}

/// Returns the one offer that all of `batch` answers.
pub(crate) fn offer_of(batch: &[CheckedHello]) -> Result<OfferId, Error> {
    let offer = batch.first().ok_or(Error::EmptyBatch)?.hello.offer;
    if batch.iter().all(|checked| checked.hello.offer == offer) { Ok(offer) } else { Err(Error::OtherOffer) }
}

impl fmt::Debug for Prekey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prekey").field("offer", &self.offer()).finish_non_exhaustive()
    }
}

impl SessionKey {
    /// The key itself.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Derives the key as KDF(K_ℓ, K_k, K_s, sid), from the three secrets and the session's transcript.
    ///
    /// It is secret if any of the three is.
    pub(crate) fn derive(secrets: [&[u8]; 3], hello: &Hello, receiver: &Party, receiver_prekey: &SignedPrekey) -> Self {
        let Bundle { party: sender, prekey: sender_prekey, .. } = &hello.sender;
        let Ciphertexts { long_term, ephemeral, split } = &hello.ciphertexts;
        #[rustfmt::skip]
        let parts = [
            secrets[0], secrets[1], secrets[2],
            sender.id.as_str().as_bytes(), sender.fingerprint.as_bytes(),
            receiver.id.as_str().as_bytes(), receiver.fingerprint.as_bytes(),
            &sender.keys(), &receiver.keys(),
            &sender_prekey.keys(), &sender_prekey.signature,
            &receiver_prekey.keys(), &receiver_prekey.signature,
            long_term, ephemeral, split,
        ];
        Self(Wiped::copy_of(&hash::<32>("kwaay session key", &parts)))
    }
}
