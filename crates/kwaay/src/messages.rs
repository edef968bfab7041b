//! The two files that travel: the receiver's offer and a sender's hello. Each is one CBOR map, bare or in PEM.

use std::fmt;

use ml_kem::{EncapsulationKey768, KeyExport, MlKem768, TryKeyInit};
use swoosh_base::container::{Fields, Format, Item, open};
use swoosh_core::{Fingerprint, Id, Malformed};

use crate::hash::hash;
use crate::identity::{Bundle, Party, SIGNATURE_LEN, SignedPrekey, VERIFYING_KEY_LEN};
use crate::{Error, frodokex};

const OFFER: Format = Format { type_name: "swoosh-session-offer", pem_label: "SWOOSH SESSION OFFER", version: 1 };
const HELLO: Format = Format { type_name: "swoosh-session-hello", pem_label: "SWOOSH SESSION HELLO", version: 1 };

/// A receiver's signed prekey, to be published anywhere. Reading one checks no signature.
#[derive(Clone)]
pub struct Offer(pub(crate) Bundle);

/// A sender's signed prekey and its three ciphertexts. Reading one checks no signature.
#[derive(Clone)]
pub struct Hello {
    pub(crate) sender: Bundle,
    pub(crate) offer: OfferId,
    pub(crate) ciphertexts: Ciphertexts,
}

/// The three ciphertexts of a hello, which are the paper's message m.
#[derive(Clone)]
pub(crate) struct Ciphertexts {
    /// To the receiver's identity key.
    pub(crate) long_term: ml_kem::Ciphertext<MlKem768>,
    /// To the ML-KEM key of the receiver's prekey.
    pub(crate) ephemeral: ml_kem::Ciphertext<MlKem768>,
    /// To the FrodoKEX+ key of that prekey. It authenticates the sender.
    pub(crate) split: frodokex::Ciphertext,
}

/// The hash by which a hello names its offer. It is shown as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OfferId([u8; 32]);

impl Offer {
    /// Reads CBOR, or the first PEM block of a text in UTF-8 or, after a byte-order mark, UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (_, mut fields) = open(bytes, &[OFFER])?;
        let (party, certificate) = read_party(&mut fields)?;
        let prekey = read_prekey(&mut fields, Role::Receiver)?;
        fields.finish()?;
        Ok(Self(Bundle { party, certificate, prekey }))
    }

    /// Encodes it as a binary file.
    pub fn to_cbor(&self) -> Vec<u8> {
        write(OFFER, &self.0, &[])
    }

    /// Encodes it as a PEM text.
    pub fn to_pem(&self) -> String {
        OFFER.to_pem(&self.to_cbor())
    }

    /// The name that its hellos carry.
    pub fn id(&self) -> OfferId {
        OfferId::of(self.0.party.fingerprint, &self.0.prekey)
    }

    /// Whom it claims to be from.
    pub fn owner(&self) -> &Id {
        &self.0.party.id
    }

    /// The Swoosh key that it claims to be from.
    pub fn owner_fingerprint(&self) -> Fingerprint {
        self.0.party.fingerprint
    }
}

impl Hello {
    /// Reads CBOR, or the first PEM block of a text in UTF-8 or, after a byte-order mark, UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (_, mut fields) = open(bytes, &[HELLO])?;
        let (party, certificate) = read_party(&mut fields)?;
        let prekey = read_prekey(&mut fields, Role::Sender)?;
        let sender = Bundle { party, certificate, prekey };
        let offer = OfferId(fields.array("offer")?);
        let ciphertexts = Ciphertexts {
            long_term: fields.array("identity-ciphertext")?.into(),
            ephemeral: fields.array("prekey-ciphertext")?.into(),
            split: fields.array("split-ciphertext")?,
        };
        fields.finish()?;
        Ok(Self { sender, offer, ciphertexts })
    }

    /// Encodes it as a binary file.
    pub fn to_cbor(&self) -> Vec<u8> {
        let Ciphertexts { long_term, ephemeral, split } = &self.ciphertexts;
        let rest = [
            ("offer", Item::Bytes(&self.offer.0)),
            ("identity-ciphertext", Item::Bytes(long_term)),
            ("prekey-ciphertext", Item::Bytes(ephemeral)),
            ("split-ciphertext", Item::Bytes(split)),
        ];
        write(HELLO, &self.sender, &rest)
    }

    /// Encodes it as a PEM text.
    pub fn to_pem(&self) -> String {
        HELLO.to_pem(&self.to_cbor())
    }

    /// The offer that it answers.
    pub fn offer(&self) -> OfferId {
        self.offer
    }

    /// Whom it claims to be from.
    pub fn sender(&self) -> &Id {
        &self.sender.party.id
    }

    /// The Swoosh key that it claims to be from.
    pub fn sender_fingerprint(&self) -> Fingerprint {
        self.sender.party.fingerprint
    }
}

impl OfferId {
    /// Computes the id of the offer that `owner` makes with `prekey`.
    pub(crate) fn of(owner: Fingerprint, prekey: &SignedPrekey) -> Self {
        Self(hash("kwaay offer", &[owner.as_bytes(), &prekey.keys()]))
    }
}

impl fmt::Display for OfferId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&swoosh_base::hex::encode(&self.0))
    }
}

impl fmt::Debug for OfferId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OfferId({self})")
    }
}

impl fmt::Debug for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offer").field("owner", self.owner()).field("id", &self.id()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Hello {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hello").field("sender", self.sender()).field("offer", &self.offer).finish_non_exhaustive()
    }
}

/// Encodes the fields of a bundle, and then `rest`.
fn write(format: Format, Bundle { party, certificate, prekey }: &Bundle, rest: &[(&str, Item<'_>)]) -> Vec<u8> {
    let kem = party.kem.to_bytes();
    let identity = [
        ("id", Item::Text(party.id.as_str())),
        ("fingerprint", Item::Bytes(party.fingerprint.as_bytes())),
        ("verifying-key", Item::Bytes(&party.verifying_key)),
        ("identity-kem-key", Item::Bytes(&kem)),
        ("certificate", Item::Bytes(certificate)),
    ];
    write_around_prekey(format, &identity, prekey, rest)
}

/// Encodes the fields `before`, those of `prekey`, and the fields `after`.
pub(crate) fn write_around_prekey(
    format: Format,
    before: &[(&str, Item<'_>)],
    prekey: &SignedPrekey,
    after: &[(&str, Item<'_>)],
) -> Vec<u8> {
    let kem = prekey.kem.as_ref().map(KeyExport::to_bytes);
    let mut fields = before.to_vec();
    fields.push(("split-key", Item::Bytes(prekey.split.as_bytes())));
    if let Some(kem) = &kem {
        fields.push(("prekey-kem-key", Item::Bytes(kem)));
    }
    fields.push(("signature", Item::Bytes(&prekey.signature)));
    fields.extend_from_slice(after);
    format.to_cbor(fields)
}

/// Takes the fields of a party, and its certificate.
fn read_party(fields: &mut Fields) -> Result<(Party, Vec<u8>), Malformed> {
    let party = Party {
        id: fields.name("id")?,
        fingerprint: fields.array("fingerprint")?.into(),
        verifying_key: fields.array::<VERIFYING_KEY_LEN>("verifying-key")?.into(),
        kem: read_kem_key(fields, "identity-kem-key")?,
    };
    Ok((party, fields.bytes("certificate")?.to_vec()))
}

/// The role of a prekey's owner, which decides the fields that the prekey has.
pub(crate) enum Role {
    Receiver,
    Sender,
}

/// Takes the fields of a signed prekey.
pub(crate) fn read_prekey(fields: &mut Fields, role: Role) -> Result<SignedPrekey, Malformed> {
    let split = frodokex::PublicKey::from_bytes(&fields.bytes("split-key")?)
        .ok_or_else(|| Malformed::InvalidField("split-key".into()))?;
    let kem = match role {
        Role::Receiver => Some(read_kem_key(fields, "prekey-kem-key")?),
        Role::Sender => None,
    };
    let signature = fields.array::<SIGNATURE_LEN>("signature")?.into();
    Ok(SignedPrekey { split, kem, signature })
}

fn read_kem_key(fields: &mut Fields, name: &'static str) -> Result<EncapsulationKey768, Malformed> {
    EncapsulationKey768::new_from_slice(&fields.bytes(name)?).map_err(|_| Malformed::InvalidField(name.into()))
}
