//! A registry's directory: making it, and reading what it holds.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use swoosh_os::{StagedFile, Unfinished, UnfinishedDirectory, create_private_directory, uninterrupted};
use swoosh_registry::log::{SigningKey, VerifyingKey};
use swoosh_registry::{Admin, Hash, MAX_FILE_LEN, Registry, Token};
use zeroize::Zeroizing;

use crate::config::Config;
use crate::error::{Error, Result, note};
use crate::store::{self, Database, Store};
use crate::tls;

pub(crate) const PUBLIC: u32 = 0o644;
pub(crate) const SECRET: u32 = 0o600;

const CONFIG: &str = "pkid.toml";
pub(crate) const REGISTRY: &str = "registry.toml";
pub(crate) const LOG_KEY: &str = "log.key";
pub(crate) const ADMIN_TOKEN: &str = "admin.token";
pub(crate) const ADMIN_HASH: &str = "admin.hash";
const STORE: &str = "store";
const DATABASE: &str = "database.url";

/// The files in a backup, with their modes. The server's certificate is issued afresh, and the database may be another.
pub(crate) const BACKED_UP: [(&str, u32); 7] = [
    (CONFIG, PUBLIC),
    (REGISTRY, PUBLIC),
    (tls::CA, PUBLIC),
    (tls::CA_KEY, SECRET),
    (ADMIN_TOKEN, SECRET),
    (ADMIN_HASH, SECRET),
    (LOG_KEY, SECRET),
];

/// What `DIR` names.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Home {
    /// The registry's directory
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
}

impl Home {
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.join(name)
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.path(STORE)
    }

    /// Where the store is, unless it is embedded.
    pub(crate) fn database(&self) -> Result<Option<Database>> {
        let path = self.path(DATABASE);
        if !path.try_exists().map_err(Error::io("read", &path))? {
            return Ok(None);
        }
        let database = Database::parse(&read(&path)?);
        database.map(Some).map_err(|fault| Error::Usage(format!("{}: {fault}", path.display())))
    }

    pub(crate) fn set_database(&self, database: &Database) -> Result<()> {
        write(&self.path(DATABASE), SECRET, true, &[database.expose_url(), "\n"])
    }

    /// Whether any of what [`set_up`](Self::set_up) makes is there, settings aside.
    pub(crate) fn is_used(&self) -> bool {
        let made = [REGISTRY, LOG_KEY, ADMIN_TOKEN, ADMIN_HASH, STORE, tls::CA, tls::CA_KEY, tls::CHAIN, tls::KEY];
        made.iter().chain([&DATABASE]).any(|name| self.path(name).symlink_metadata().is_ok())
    }

    pub(crate) fn has_config(&self) -> bool {
        self.path(CONFIG).exists()
    }

    /// A fresh file system counts as empty.
    pub(crate) fn is_empty(&self) -> bool {
        self.dir.read_dir().into_iter().flatten().flatten().all(|entry| entry.file_name() == "lost+found")
    }

    /// Makes a new registry, with these settings or else those in the directory, and says what it made.
    pub(crate) fn set_up(&self, settings: Option<&str>, database: Option<&Database>) -> Result<Arc<dyn Store>> {
        let config = settings.map_or_else(|| self.config(), |text| Config::parse(text).map_err(Error::Usage))?;
        let (ca, ca_key) = tls::new_authority()?;
        let seed = Token::random()?.expose();
        let log_key = self.parse_log_key(&seed)?;
        let registry = self.describe(&config, config.listen.port(), Some(&ca), log_key.verifying_key())?;
        database.map(Database::check_vacant).transpose()?;

        make_directory(&self.dir)?;
        // This comes first and replaces nothing, so of two processes that race only one goes on.
        let unfinished_key = uninterrupted(|| -> Result<_> {
            let path = self.path(LOG_KEY);
            write(&path, SECRET, false, &[&seed, "\n"])?;
            Ok(Unfinished::new(move || drop(fs::remove_file(&path))))
        })?;
        // Half a registry would hold secrets, and stand in the way of the next try.
        let unfinished_rest = UnfinishedDirectory::create(&self.dir).map_err(Error::io("read", &self.dir))?;
        settings.map(|text| self.write(CONFIG, PUBLIC, text)).transpose()?;
        self.write(tls::CA_KEY, SECRET, &ca_key)?;
        self.write(tls::CA, PUBLIC, &ca)?;
        tls::certificate(self, &config)?;
        self.new_admin_token()?;
        let store = uninterrupted(|| -> Result<_> {
            let store = store::create(self, registry.identity(), database)?;
            unfinished_rest.finish();
            unfinished_key.finish();
            self.write(REGISTRY, PUBLIC, &registry.to_toml())?;
            Ok(store)
        })?;

        note(format_args!("made the registry {} in {}", registry.identity(), self.dir.display()));
        for (name, purpose) in [
            (REGISTRY, "public: all that a client needs"),
            (CONFIG, "the settings"),
            (tls::CA, "public: the certificate authority, for curl --cacert"),
            (tls::CA_KEY, "secret: signs the server's certificates"),
            (LOG_KEY, "secret: signs the log, and cannot be replaced, so back it up"),
            (ADMIN_TOKEN, "secret: lets `invite` and `revoke` in"),
            database.map_or((STORE, "the log and the keys"), |_| (DATABASE, "secret: where the log and the keys are")),
        ] {
            note(format_args!("  {name:14} {purpose}"));
        }
        Ok(store)
    }

    pub(crate) fn config(&self) -> Result<Config> {
        Config::parse(&self.read(CONFIG)?)
            .map_err(|fault| Error::Usage(format!("{}: {fault}", self.path(CONFIG).display())))
    }

    pub(crate) fn log_key(&self) -> Result<SigningKey> {
        self.parse_log_key(&self.read(LOG_KEY)?)
    }

    /// The hash of the admin's token. Deleting its file is how the operator asks for a new token.
    pub(crate) fn admin_hash(&self) -> Result<Hash> {
        if !self.path(ADMIN_HASH).exists() {
            self.new_admin_token()?;
            tracing::warn!("{ADMIN_HASH} was missing, so {ADMIN_TOKEN} now holds a new token");
        }
        self.read(ADMIN_HASH)?.trim().parse().map_err(|fault| Error::content(&self.path(ADMIN_HASH), fault))
    }

    /// Deleting both of the authority's files is how the operator asks for a new one.
    pub(crate) fn renew_missing_authority(&self, config: &Config) -> Result<()> {
        if config.certificate.is_none() && [tls::CA, tls::CA_KEY].iter().all(|name| !self.path(name).exists()) {
            let (ca, ca_key) = tls::new_authority()?;
            self.write(tls::CA_KEY, SECRET, &ca_key)?;
            self.write(tls::CA, PUBLIC, &ca)?;
            tracing::warn!("the certificate authority was missing, so there is a new one; hand out the new {REGISTRY}");
        }
        Ok(())
    }

    pub(crate) fn admin(&self) -> Result<Admin> {
        let registry = self.registry()?;
        let token = self.read(ADMIN_TOKEN)?.parse().map_err(|fault| Error::content(&self.path(ADMIN_TOKEN), fault))?;
        Ok(Admin::new(registry, token))
    }

    /// Brings `registry.toml` in line with the settings and the port.
    pub(crate) fn publish(&self, config: &Config, port: u16, log_key: &VerifyingKey) -> Result<()> {
        let registry = self.describe(config, port, None, log_key)?;
        match self.registry() {
            Ok(old) if old == registry => Ok(()),
            Ok(old) if old.log_key() != log_key => {
                Err(Error::content(&self.path(LOG_KEY), format_args!("this is not the key that {REGISTRY} names")))
            }
            _ => self.write(REGISTRY, PUBLIC, &registry.to_toml()),
        }
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> Result<Zeroizing<String>> {
        read(&self.path(name))
    }

    pub(crate) fn write(&self, name: &str, mode: u32, text: &str) -> Result<()> {
        write(&self.path(name), mode, true, &[text])
    }

    pub(crate) fn registry(&self) -> Result<Registry> {
        Registry::from_bytes(self.read(REGISTRY)?.as_bytes())
            .map_err(|fault| Error::content(&self.path(REGISTRY), fault))
    }

    /// What `serve` would write into a lost `registry.toml`.
    pub(crate) fn registry_from_settings(&self, log_key: &VerifyingKey) -> Result<Registry> {
        let config = self.config()?;
        self.describe(&config, config.listen.port(), None, log_key)
    }

    fn describe(&self, config: &Config, port: u16, new_ca: Option<&str>, log_key: &VerifyingKey) -> Result<Registry> {
        let ca = match (&config.certificate, new_ca) {
            (Some(own), _) => self.read(&own.ca)?,
            (None, Some(ca)) => Zeroizing::new(ca.into()),
            (None, None) => self.read(tls::CA)?,
        };
        if ca.contains("PRIVATE KEY") {
            return Err(Error::Usage(format!("the CA's file holds a private key, which {REGISTRY} would publish")));
        }
        Registry::new(&config.url(port), &ca, log_key.clone())
            .map_err(|fault| Error::Usage(format!("cannot make {REGISTRY} from the settings: {fault}")))
    }

    pub(crate) fn parse_log_key(&self, text: &str) -> Result<SigningKey> {
        let mut seed = Zeroizing::new([0; 32]);
        match swoosh_base::hex::decode(text.trim(), &mut seed) {
            Ok(()) => Ok(SigningKey::from_seed(&seed)),
            _ => Err(Error::content(&self.path(LOG_KEY), "a log key is 64 hex digits")),
        }
    }

    fn new_admin_token(&self) -> Result<()> {
        let token = Token::random()?;
        write(&self.path(ADMIN_TOKEN), SECRET, true, &[&token.expose(), "\n"])?;
        self.write(ADMIN_HASH, SECRET, &format!("{}\n", token.hash()))
    }
}

/// A small text file, however it was saved.
pub(crate) fn read(path: &Path) -> Result<Zeroizing<String>> {
    let bytes = File::open(path).and_then(|file| swoosh_os::read_bounded(file, MAX_FILE_LEN));
    match bytes.map_err(Error::io("read", path))? {
        bytes if bytes.len() <= MAX_FILE_LEN => Ok(swoosh_base::text::decode(&bytes)),
        _ => Err(Error::content(path, format_args!("it is larger than {} KiB", MAX_FILE_LEN >> 10))),
    }
}

/// Writes a whole file durably, or nothing. It comes in parts so that a secret needs no copy.
pub(crate) fn write(path: &Path, mode: u32, overwrite: bool, parts: &[&str]) -> Result<()> {
    let write = || {
        let staged = StagedFile::new(path, mode, overwrite)?;
        parts.iter().try_for_each(|part| staged.file().write_all(part.as_bytes()))?;
        staged.commit()
    };
    write().map_err(Error::io("write", path))
}

/// Makes a private directory and its parents, durably, unless it exists.
pub(crate) fn make_directory(path: &Path) -> Result<()> {
    create_private_directory(path).map_err(Error::io("create", path))
}
