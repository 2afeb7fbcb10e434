//! PostgreSQL for tests: a new database on CI's server, or a server of a test's own to restart.

use std::{
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    process::Command,
    sync::atomic::{AtomicU32, Ordering},
};

use crate::harness::needed;

/// Runs one of PostgreSQL's programs. The server refuses to run as root.
fn program(name: &str, args: &[&str]) -> String {
    let script = r#"if [ "$(id -u)" = 0 ]; then exec runuser -u postgres -- "$@"; else exec "$@"; fi"#;
    let path = format!("{}/{name}", needed("ASSIZE_TEST_POSTGRES_BIN"));
    let output = Command::new("sh").args(["-c", script, "sh", &path]).args(args).current_dir("/").output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub fn sql(url: &str, statement: &str) -> String {
    program("psql", &["-XAtq", url, "-c", statement])
}

/// The URL of an empty database.
pub fn new_database() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    let server = needed("ASSIZE_TEST_POSTGRES");
    let name = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    sql(&server, &format!("CREATE DATABASE {name}"));
    format!("{}/{name}", server.rsplit_once('/').unwrap().0)
}

pub struct Server {
    folder: tempfile::TempDir,
    port: u16,
}

impl Server {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder: tempfile::tempdir_in("/tmp").unwrap(), port };
        std::fs::set_permissions(server.folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
        program("initdb", &["-A", "trust", "-U", "assize", "-E", "UTF8", "--no-sync", "-D", &server.path("data")]);
        server.control("start");
        server
    }

    pub fn url(&self) -> String {
        format!("postgres://assize@127.0.0.1:{}/postgres", self.port)
    }

    /// `start`, `restart` or `stop`, with no time for clients to finish.
    pub fn control(&self, action: &str) {
        let options = format!("-p {} -k {} -c listen_addresses=127.0.0.1 -c fsync=off", self.port, self.path(""));
        program(
            "pg_ctl",
            &[action, "-w", "-m", "immediate", "-D", &self.path("data"), "-l", &self.path("log"), "-o", &options],
        );
    }

    fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.control("stop");
    }
}
