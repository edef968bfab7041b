//! The schemes on offer.

use std::fmt;
use std::hash::{Hash, Hasher};

use frodo_kem_rs::Algorithm as Frodo;
use ml_kem::{MlKem512, MlKem768, MlKem1024};
use sntrup::{Sntrup653Params, Sntrup761Params, Sntrup857Params, Sntrup953Params, Sntrup1013Params, Sntrup1277Params};

use crate::Kind;
use crate::engine::{Engine, MlKem, Smaug, Sntrup};
use crate::smaug::{T128, T192, T256, Timer};

/// A KEM with one choice of parameters. Get one as a constant, or by parsing its name.
///
/// Parsing ignores case, hyphens and underscores, so `ML-KEM-768` and `mlkem768` both name `ml-kem-768`.
#[derive(Clone, Copy)]
pub struct Scheme {
    name: &'static str,
    category: u8,
    pub(crate) engine: &'static dyn Engine,
}

impl Scheme {
    /// ML-KEM-512 of FIPS 203.
    pub const ML_KEM_512: Self = Self::new("ml-kem-512", 1, &MlKem::<MlKem512>::NEW);
    /// ML-KEM-768 of FIPS 203.
    pub const ML_KEM_768: Self = Self::new("ml-kem-768", 3, &MlKem::<MlKem768>::NEW);
    /// ML-KEM-1024 of FIPS 203.
    pub const ML_KEM_1024: Self = Self::new("ml-kem-1024", 5, &MlKem::<MlKem1024>::NEW);
    /// SMAUG-T128.
    pub const SMAUG_T128: Self = Self::new("smaug-t128", 1, &Smaug(T128));
    /// SMAUG-T192.
    pub const SMAUG_T192: Self = Self::new("smaug-t192", 3, &Smaug(T192));
    /// SMAUG-T256.
    pub const SMAUG_T256: Self = Self::new("smaug-t256", 5, &Smaug(T256));
    /// TiMER, the variant of SMAUG-T with the smallest ciphertext.
    pub const TIMER: Self = Self::new("timer", 1, &Smaug(Timer));
    /// FrodoKEM-640-AES.
    pub const FRODOKEM_640_AES: Self = Self::new("frodokem-640-aes", 1, &Frodo::FrodoKem640Aes);
    /// FrodoKEM-640-SHAKE.
    pub const FRODOKEM_640_SHAKE: Self = Self::new("frodokem-640-shake", 1, &Frodo::FrodoKem640Shake);
    /// FrodoKEM-976-AES.
    pub const FRODOKEM_976_AES: Self = Self::new("frodokem-976-aes", 3, &Frodo::FrodoKem976Aes);
    /// FrodoKEM-976-SHAKE.
    pub const FRODOKEM_976_SHAKE: Self = Self::new("frodokem-976-shake", 3, &Frodo::FrodoKem976Shake);
    /// FrodoKEM-1344-AES.
    pub const FRODOKEM_1344_AES: Self = Self::new("frodokem-1344-aes", 5, &Frodo::FrodoKem1344Aes);
    /// FrodoKEM-1344-SHAKE.
    pub const FRODOKEM_1344_SHAKE: Self = Self::new("frodokem-1344-shake", 5, &Frodo::FrodoKem1344Shake);
    /// Streamlined NTRU Prime with p = 653.
    pub const SNTRUP653: Self = Self::new("sntrup653", 1, &Sntrup::<Sntrup653Params>::NEW);
    /// Streamlined NTRU Prime with p = 761.
    pub const SNTRUP761: Self = Self::new("sntrup761", 2, &Sntrup::<Sntrup761Params>::NEW);
    /// Streamlined NTRU Prime with p = 857.
    pub const SNTRUP857: Self = Self::new("sntrup857", 3, &Sntrup::<Sntrup857Params>::NEW);
    /// Streamlined NTRU Prime with p = 953.
    pub const SNTRUP953: Self = Self::new("sntrup953", 4, &Sntrup::<Sntrup953Params>::NEW);
    /// Streamlined NTRU Prime with p = 1013.
    pub const SNTRUP1013: Self = Self::new("sntrup1013", 4, &Sntrup::<Sntrup1013Params>::NEW);
    /// Streamlined NTRU Prime with p = 1277.
    pub const SNTRUP1277: Self = Self::new("sntrup1277", 5, &Sntrup::<Sntrup1277Params>::NEW);

    /// Every scheme, by family and then by strength.
    pub const ALL: &[Self] = &[
        Self::ML_KEM_512,
        Self::ML_KEM_768,
        Self::ML_KEM_1024,
        Self::SMAUG_T128,
        Self::SMAUG_T192,
        Self::SMAUG_T256,
        Self::TIMER,
        Self::FRODOKEM_640_AES,
        Self::FRODOKEM_640_SHAKE,
        Self::FRODOKEM_976_AES,
        Self::FRODOKEM_976_SHAKE,
        Self::FRODOKEM_1344_AES,
        Self::FRODOKEM_1344_SHAKE,
        Self::SNTRUP653,
        Self::SNTRUP761,
        Self::SNTRUP857,
        Self::SNTRUP953,
        Self::SNTRUP1013,
        Self::SNTRUP1277,
    ];

    const fn new(name: &'static str, category: u8, engine: &'static dyn Engine) -> Self {
        Self { name, category, engine }
    }

    /// The name in files and on the command line.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The release of the scheme's specification. Files carry it, because a later one may give other bytes.
    pub fn release(self) -> &'static str {
        self.engine.properties().release
    }

    /// The kind of problem that it rests on.
    pub fn family(self) -> &'static str {
        self.engine.properties().family
    }

    /// The NIST category, 1 to 5, that its authors claim.
    pub fn claimed_category(self) -> u8 {
        self.category
    }

    /// The length of a bare key or ciphertext, in bytes.
    pub fn len_of(self, kind: Kind) -> usize {
        let properties = self.engine.properties();
        match kind {
            Kind::SecretKey => properties.secret_key_len,
            Kind::PublicKey => properties.public_key_len,
            Kind::Ciphertext => properties.ciphertext_len,
        }
    }

    /// The length of a shared secret, in bytes.
    pub fn shared_secret_len(self) -> usize {
        self.engine.properties().shared_secret_len
    }
}

impl PartialEq for Scheme {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Scheme {}

impl Hash for Scheme {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scheme({self})")
    }
}
