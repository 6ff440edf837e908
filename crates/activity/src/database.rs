//! The file: opening it, its format, and what can be wrong with it.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{FileLock, Home, make_private};
use rusqlite::{Connection, ErrorCode, OpenFlags};

const VERSION: i64 = 1;
/// How long to wait for another process, such as a command that runs with no hub.
const TIMEOUT: Duration = Duration::from_secs(10);

/// There is no index: rows are only ever appended, and the bodies come last, so that a scan does not read them.
/// `retired` remembers the highest id that has been deleted, at less cost than AUTOINCREMENT.
///
/// The switch to WAL has its journal in memory. A journal file would be deleted just as the watcher of the home looks at
/// it, and on Windows such a file lingers, so that SQLite fails when it finds it again.
const SCHEMA: &str = "
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = MEMORY;
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY,
        ts INTEGER NOT NULL,
        outcome INTEGER NOT NULL,
        marks INTEGER NOT NULL,
        duration_us INTEGER NOT NULL,
        arguments_size INTEGER NOT NULL,
        result_size INTEGER NOT NULL,
        client TEXT NOT NULL,
        server TEXT NOT NULL,
        tool TEXT NOT NULL,
        arguments TEXT,
        result TEXT
    );
    CREATE TABLE retired (last_id INTEGER NOT NULL);
    INSERT INTO retired VALUES (0);
    PRAGMA user_version = 1;
    COMMIT;";

/// A commit survives the end of the process without a sync. Only a power cut may take the last ones.
/// `secure_delete` overwrites a deleted call, whose text would otherwise stay in a free page.
const TUNING: &str = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256; PRAGMA wal_autocheckpoint = 256;
    PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = ON;";

pub(crate) enum DatabaseError {
    Sqlite(rusqlite::Error),
    Other(Diagnosis),
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<Diagnosis> for DatabaseError {
    fn from(diagnosis: Diagnosis) -> Self {
        Self::Other(diagnosis)
    }
}

impl DatabaseError {
    /// SQLite reports a full disk as a failure of I/O when it meets it in the file that its connections share.
    pub(crate) fn may_be_lack_of_room(&self) -> bool {
        let Self::Sqlite(error) = self else { return false };
        matches!(error.sqlite_error_code(), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
    }

    /// Whether the file's content is at fault, so that trying again cannot help.
    pub(crate) fn is_damage(&self) -> bool {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
        match self {
            Self::Sqlite(
                FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..),
            ) => true,
            // A table or a column is missing: every statement here is valid for the schema.
            Self::Sqlite(rusqlite::Error::SqlInputError { .. }) => true,
            Self::Sqlite(error) => matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            ),
            Self::Other(_) => false,
        }
    }
}

pub(crate) struct Database {
    home: Home,
    path: PathBuf,
}

impl Database {
    pub(crate) fn of(home: &Home) -> Self {
        Self { home: home.clone(), path: home.join("activity.db") }
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.exists()
    }

    /// This works on a full disk too. The connection may keep all others out, so it must be closed soon.
    pub(crate) fn open_for_reading(&self) -> Result<Option<Connection>, DatabaseError> {
        if !self.exists() {
            return Ok(None);
        }
        match self.open() {
            Err(failure) if failure.may_be_lack_of_room() => self.open_alone().map(Some),
            opened => opened.map(Some),
        }
    }

    pub(crate) fn open(&self) -> Result<Connection, DatabaseError> {
        self.open_with_locking("NORMAL")
    }

    /// A connection that keeps all others out needs no room on the disk for the file that connections share.
    pub(crate) fn open_alone(&self) -> Result<Connection, DatabaseError> {
        self.open_with_locking("EXCLUSIVE")
    }

    fn open_with_locking(&self, locking_mode: &str) -> Result<Connection, DatabaseError> {
        if !self.exists() {
            self.create_empty()?;
        }
        // A home that was copied may have lost its permissions.
        make_private(self.home.path());
        for extension in ["db", "db-wal", "db-shm"] {
            make_private(&self.path.with_extension(extension));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.path, flags)?;
        connection.busy_timeout(TIMEOUT)?;
        connection.pragma_update(None, "locking_mode", locking_mode)?;
        let version = || connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0));
        if version()? == 0 {
            // SQLite does not wait for another process while it switches to WAL.
            let _lock = FileLock::acquire(&self.path)?;
            if version()? == 0 {
                connection.execute_batch(SCHEMA)?;
            }
        }
        let found = version()?;
        if found > VERSION {
            let path = self.path.display();
            let message = format!("{path} is of version {found}, and this release of Patchbay reads up to {VERSION}");
            let hint = "update Patchbay; the file was left as it is, and no call is recorded";
            return Err(Diagnosis::new(Code::NewerFormat, message).hint(hint).into());
        }
        connection.execute_batch(TUNING)?;
        Ok(connection)
    }

    /// Only the owner may read the file. SQLite gives its other files the same permissions.
    fn create_empty(&self) -> Result<(), Diagnosis> {
        // Whoever has moved the home away may be about to put a copy in its place, so no new one is made.
        if !self.home.path().exists() {
            return Err(Diagnosis::new(Code::Io, format!("{} is gone", self.home.path().display())));
        }
        let _lock = FileLock::acquire(&self.path)?;
        let mut options = fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.write(true).create_new(true).open(&self.path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                Err(Diagnosis::io(format_args!("create {}", self.path.display()), &error))
            }
            _ => Ok(()),
        }
    }

    /// Where the last damaged file is kept, in case its owner wants to recover it.
    pub(crate) fn damaged(&self) -> PathBuf {
        self.path.with_extension("damaged.db")
    }

    pub(crate) fn set_aside(&self) -> Result<(), Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        self.remove_companions();
        patchbay_storage::retry_while_in_use(|| fs::rename(&self.path, self.damaged()))
            .map_err(|error| Diagnosis::io(format_args!("move the damaged {} away", self.path.display()), &error))
    }

    pub(crate) fn remove(&self) -> Result<(), Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        self.remove_companions();
        patchbay_storage::retry_while_in_use(|| fs::remove_file(&self.path))
            .map_err(|error| Diagnosis::io(format_args!("delete {}", self.path.display()), &error))
    }

    fn remove_companions(&self) {
        for companion in ["db-wal", "db-shm"] {
            let _ = fs::remove_file(self.path.with_extension(companion));
        }
    }

    /// `action` is "read" or "write".
    pub(crate) fn diagnose(&self, action: &str, failure: DatabaseError) -> Diagnosis {
        let error = match failure {
            DatabaseError::Sqlite(error) => error,
            DatabaseError::Other(diagnosis) => return diagnosis,
        };
        // SQLite does not say why it cannot open a file, but the lock beside it does. Opening the file itself to find
        // out would release SQLite's own locks on it.
        let is_unopened = matches!(error.sqlite_error_code(), Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly));
        if is_unopened && let Err(cause) = FileLock::acquire(&self.path) {
            return cause;
        }
        Diagnosis::new(Code::Io, format!("could not {action} {}: {error}", self.path.display()))
            .hint("check that the disk has room, and the permissions of the file and its folder")
    }
}
