//! Other programs' servers: as `--stack` across the link, and as `--server` on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::*;

const PAGE: &str = include_str!("../../../docs/your-own.md");
const QUICK: &str = "bench --engine link --kex x25519 --leaf ed25519 --rtt 2 --samples 2";
/// kemlab's own server as a command.
const SERVER: &str = r#"exec "$KEMLAB" server --listen $KEMLAB_SERVER:$KEMLAB_PORT --cert "$KEMLAB_CERT" --key "$KEMLAB_KEY""#;

/// A folder with the manual's files, and with a chain for `localhost`.
pub(super) fn folder() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    manual::save_files(PAGE, dir.path());
    stdout(kemlab("pki --leaf ecdsa-p256 --ca ecdsa-p256 --out .").current_dir(&dir));
    dir
}

fn cells(results: &Value) -> &[Value] {
    results["cells"].as_array().unwrap()
}

fn left_out(results: &Value) -> Vec<&str> {
    let reasons = results["left_out"].as_array().unwrap().iter();
    reasons.map(|why| why.as_str().unwrap()).collect()
}

fn quick(flags: &str, stacks: &[&str]) -> Command {
    let mut command = kemlab(&format!("{QUICK} {flags}"));
    command.env("KEMLAB", KEMLAB);
    command.args(stacks.iter().flat_map(|stack| ["--stack", stack]));
    command
}

/// Runs the manual's block that compares the server `name` with kemlab's, and returns its first cell.
fn follow_manual(name: &str, dir: &Path) -> Value {
    let is_its = |text: &&str| text.replace('\'', "").contains(&format!("--stack {name}"));
    let block = manual::blocks(PAGE).map(|it| it.1).find(is_its).unwrap();
    let script = format!("{} --format json", block.trim_end());
    let results: Value = serde_json::from_str(&manual::run(&script, dir)).unwrap();
    let (cells, left_out) = (cells(&results), left_out(&results));
    // Whether it has the hybrid depends on its version.
    assert_eq!(cells.len() + left_out.len(), 4, "{results:#}");
    assert!(
        left_out
            .iter()
            .all(|why| why.contains("x25519mlkem768") && why.contains(name))
    );
    assert!(
        cells
            .iter()
            .all(|it| it["failures"] == 0 && it["samples"] == 20)
    );

    let (own, theirs) = (&cells[0], &cells[1]);
    assert_eq!([&own["stack"], &theirs["stack"]], ["kemlab", name]);
    assert_eq!(theirs["bytes_to_server"], own["bytes_to_server"]);
    let [own_bytes, bytes] = [own, theirs].map(|it| it["bytes_to_client"].as_u64().unwrap());
    assert!(own_bytes.abs_diff(bytes) < 200, "{theirs:#}");
    assert!(theirs["client_received_ms"]["median"].as_f64() > Some(3.0 * 30.9));
    assert!(theirs["versus_first_ms"].is_object() && theirs["server_cpu_ms"].is_null());
    assert_eq!(theirs["reply"]["status"], 200);
    theirs.clone()
}

/// A server on loopback, which ends when this is dropped.
pub(super) struct Local(Child, pub(super) u16);

impl Local {
    /// Starts a shell command that takes what `--stack` would give it.
    pub(super) fn start(dir: &Path, command: &str) -> Self {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let port = free.unwrap().port();
        let mut shell = host::command("sh");
        shell
            .args(["-c", &format!("exec {command}")])
            .current_dir(dir)
            .env("KEMLAB_SERVER", "127.0.0.1")
            .env("KEMLAB_PORT", port.to_string())
            .env("KEMLAB_CERT", dir.join("chain.pem"))
            .env("KEMLAB_KEY", dir.join("key.pem"))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut server = Self(shell.spawn().unwrap(), port);
        for _ in 0..6000 {
            assert_eq!(server.0.try_wait().unwrap(), None, "{command}");
            if TcpStream::connect(("127.0.0.1", port)).is_ok() {
                return server;
            }
            thread::sleep(Duration::from_millis(10));
        }
        panic!("{command} does not listen");
    }

    fn openssl(dir: &Path, flags: &str) -> Self {
        let files = "-cert chain.pem -cert_chain chain.pem -key key.pem";
        let accept = "-accept $KEMLAB_SERVER:$KEMLAB_PORT";
        Self::start(
            dir,
            &format!("openssl s_server -www {accept} {files} {flags}"),
        )
    }

    fn bench(&self, dir: &Path, flags: &str) -> Command {
        let port = self.1;
        let mut bench = kemlab(&format!(
            "bench --server 127.0.0.1:{port} --samples 3 {flags}"
        ));
        bench.current_dir(dir);
        bench
    }

    /// The one cell of a run that names no algorithm and no page.
    fn by_default(&self, dir: &Path) -> Value {
        let results = json(&mut self.bench(dir, "--trust root.pem"));
        let [cell] = cells(&results) else {
            panic!("{results:#}");
        };
        assert!(cell["samples"] == 3 && cell["failures"] == 0, "{cell:#}");
        assert!(
            cell["path"] == "/" && cell["response_bytes"] == 0,
            "{cell:#}"
        );
        assert!(cell["leaf"] == "ecdsa-p256" && cell["reply"]["status"] == 200);
        cell.clone()
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(super) fn has_nginx() -> bool {
    // It prints its version on stderr, and has had `-e` since 1.19.5.
    let version = host::command("nginx").arg("-v").output();
    let is_fit = version.is_ok_and(|output| version_in(&stderr(&output)) >= (1, 20));
    if !is_fit {
        skip("nginx is missing, or of an unfit version");
    }
    is_fit
}

fn can_follow_manual() -> bool {
    has_link() && has_program("bash", "GNU bash", (3, 0))
}

#[test]
fn openssl_is_measured_as_the_manual_shows() {
    if can_follow_manual() && has_openssl() {
        let reply = &follow_manual("openssl", folder().path())["reply"];
        assert!(reply["server"].as_str().unwrap().starts_with("OpenSSL"));
        assert_eq!(reply["bytes"], 16);
    }
}

#[test]
fn go_is_measured_as_the_manual_shows_and_as_another_host() {
    let is_fit = |version: &str| version_in(version) >= (1, 16);
    if !can_follow_manual() || require("go", "version", is_fit).is_none() {
        return;
    }
    let dir = folder();
    let cell = follow_manual("go", dir.path());
    assert!(cell["path"] == "/" && cell["response_bytes"] == 0);
    assert_eq!(cell["reply"]["bytes"], "hello\n".len());
    let cell = Local::start(dir.path(), "./server").by_default(dir.path());
    assert!(cell["kex"].as_str().unwrap().starts_with("x25519"));
}

#[test]
fn nginx_is_measured_as_the_manual_shows_and_as_another_host() {
    if !has_nginx() {
        return;
    }
    let dir = folder();
    let mut cells = vec![Local::start(dir.path(), "sh nginx.sh").by_default(dir.path())];
    cells.extend(can_follow_manual().then(|| follow_manual("nginx", dir.path())));
    for reply in cells.iter().map(|cell| &cell["reply"]) {
        assert!(reply["server"].as_str().unwrap().starts_with("nginx/"));
        assert_eq!(reply["bytes"], "hello".len());
    }
}

#[test]
fn a_new_openssl_serves_post_quantum_handshakes() {
    if !has_link() {
        return;
    }
    for (openssl, _) in host::builds("openssl", "version", |it| version_in(it) >= (3, 5)) {
        let path = std::env::var("PATH").unwrap();
        let path = format!("{}:{path}", Path::new(&openssl).parent().unwrap().display());
        let args = "bench --stack openssl --kex mlkem768,secp384r1mlkem1024 --leaf mldsa44 --rtt 2 --samples 2";
        let results = json(kemlab(args).env("PATH", path.trim_start_matches(':')));
        assert_eq!(cells(&results).len(), 2, "{results:#}");
        assert!(cells(&results).iter().all(|it| it["failures"] == 0));
    }
}

#[test]
fn openssl_resumes_retries_verifies_a_client_and_sends_the_response_that_is_asked_for() {
    if !has_link() || !has_openssl() {
        return;
    }
    let flags = "--client-leaf ed25519 --resume no,yes --retry --response 30kB --pad 2kB";
    let results = json(&mut quick(flags, &["openssl"]));
    let [full, resumed] = cells(&results) else {
        panic!("{results:#}");
    };
    for cell in [full, resumed] {
        assert!(cell["failures"] == 0 && cell["reply"]["bytes"] == 30_000);
    }
    assert!(full["bytes_to_client"].as_u64() > Some(3000));
    assert!(resumed["bytes_to_client"].as_u64() < Some(500));
}

#[test]
fn what_a_server_lacks_is_left_out_with_its_reason_and_the_rest_runs() {
    if !has_link() || !has_openssl() {
        return;
    }
    let other = format!("other={SERVER}");
    for (flags, stack, measured, why) in [
        ("--leaf mlkem512", "openssl", 1, "it has no kemtls"),
        ("--share 1,2 --rtt 20", "openssl", 2, "cannot have --share"),
        ("--leaf mayo1", &other, 1, "mayo1 is a stand-in"),
        ("--server-slowdown 1,2", &other, 1, "cannot slow other"),
        (
            "--client-leaf none,ed25519",
            &other,
            1,
            "asked for no certificate",
        ),
        (
            "--client-leaf none,ed25519 --resume",
            &other,
            1,
            "asked for no certificate",
        ),
        ("--ocsp no,yes", &other, 1, "stapled no OCSP response"),
    ] {
        let output = quick(flags, &[stack])
            .args(["--format", "json"])
            .output()
            .unwrap();
        let said = stderr(&output);
        assert!(
            output.status.success() && said.contains(why),
            "{flags}: {said}"
        );
        let results: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(cells(&results).len(), measured, "{flags}");
        assert!(matches!(left_out(&results)[..], [only] if only.contains(why)));
    }
}

#[test]
fn a_command_gets_the_clients_root_and_is_asked_for_the_path() {
    if !has_link() {
        return;
    }
    let stack = format!(r#"other={SERVER} --trust "$KEMLAB_TRUST""#);
    let stacks = ["kemlab", &stack];
    let results = json(&mut quick(
        "--client-leaf ed25519 --path /bytes/3000",
        &stacks,
    ));
    let [own, other] = cells(&results) else {
        panic!("{results:#}");
    };
    assert!(own["response_bytes"] == 3000 && other["reply"]["bytes"] == 3000);
    assert!(other["failures"] == 0 && other["group"] == own["group"]);

    let stack = format!("other={SERVER}");
    let output = quick("--path /missing --response 5kB", &[&stack])
        .output()
        .unwrap();
    let said = stderr(&output);
    assert!(
        said.contains("other answers /missing with status 404"),
        "{said}"
    );
    assert!(
        said.contains("--response does not hold for the server other"),
        "{said}"
    );
}

#[test]
fn a_server_on_another_port_is_left_out_once_and_the_rest_runs() {
    if !has_link() {
        return;
    }
    let stack = format!("deaf={}", SERVER.replace("$KEMLAB_PORT", "1999"));
    let results = json(&mut quick("--pad 0,1kB", &["kemlab", &stack]));
    assert_eq!(cells(&results).len(), 2);
    assert!(matches!(left_out(&results)[..], [why] if why.contains("listens on port 1999")));
}

#[test]
fn a_folder_takes_no_other_server_under_the_same_name() {
    if !has_link() || !has_openssl() {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let bench = |name: &str, flags: &str| {
        let page = format!("HTTP/1.1 200 OK\r\nServer: {name}\r\nContent-Length: 0\r\n\r\n");
        fs::write(dir.path().join("page"), page).unwrap();
        let stack = format!(
            r#"a=exec openssl s_server -HTTP -accept $KEMLAB_SERVER:$KEMLAB_PORT -cert "$KEMLAB_CERT" -key "$KEMLAB_KEY" {flags}"#
        );
        let mut bench = quick("--chain leaf --path /page --out run", &[&stack]);
        bench.current_dir(&dir);
        bench
    };
    for _ in 0..2 {
        stdout(&mut bench("one", ""));
    }
    assert!(refusal(&mut bench("two", ""), 2).contains("its server a called itself `one`"));
    assert!(refusal(&mut bench("one", "-tls1_3"), 2).contains("its server a had another command"));
}

#[test]
fn a_path_that_kemlabs_own_server_lacks_gets_a_note() {
    let notes = |path: &str| {
        let args = format!("bench --leaf ed25519 --engine model --samples 2 --path {path}");
        stderr(&kemlab(&args).output().unwrap())
    };
    assert!(notes("/foo").contains("has no page /foo, and sends 16 bytes"));
    assert!(!notes("/bytes/20").contains("has no page"));
}

#[test]
fn a_report_names_each_server_and_what_was_left_out_as_text() {
    if !has_link() || !has_openssl() {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    fs::write(
        dir.path().join("page"),
        "HTTP/1.1 200 OK\r\nServer: <i>x\r\nContent-Length: 2\r\n\r\nhi",
    )
    .unwrap();
    let stacks = [
        "kemlab",
        r#"named=exec openssl s_server -HTTP -accept $KEMLAB_SERVER:$KEMLAB_PORT -cert "$KEMLAB_CERT" -key "$KEMLAB_KEY""#,
        "broken=echo '<b>no</b>'; exit 3",
    ];
    stdout(quick("--chain leaf --path /page --out run", &stacks).current_dir(&dir));
    let page = stdout(kemlab("report run -o -").current_dir(&dir));
    for text in [
        ">kemlab</td>",
        ">named (&lt;i&gt;x): status 200, 2 B</td>",
        "Left out: tls13 x25519 ed25519 ed25519, server broken",
        "status 3 before it listened: &lt;b&gt;no&lt;/b&gt;",
    ] {
        assert!(page.contains(text), "{text}");
    }
    assert!(!page.contains("<i>") && !page.contains("<b>no"));
}

#[test]
fn no_file_and_no_model_runs_a_program_and_a_wrong_stack_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let many = Vec::from_iter((1..=257).map(|rtt| rtt.to_string())).join(",");
    fs::write(dir.path().join("top.toml"), "stack = 'x=touch ran'").unwrap();
    fs::write(
        dir.path().join("in.toml"),
        "[[handshake]]\nstack = 'openssl'",
    )
    .unwrap();
    for (args, status, cause) in [
        (
            "top.toml",
            2,
            "top.toml, line 1: an experiment file runs no program",
        ),
        (
            "in.toml",
            2,
            "in.toml, line 2: an experiment file runs no program",
        ),
        ("--stack x=>ran --engine model", 1, "the model cannot run x"),
        ("--stack nginx", 2, "NAME=COMMAND"),
        ("--stack x=", 2, "no command"),
        ("--stack kemlab=>ran", 2, "another name"),
        (
            "--stack x=>ran --stack x=true",
            2,
            "two servers have the name x",
        ),
        (
            &format!("--leaf ed25519 --stack x=>ran --rtt {many}"),
            2,
            "at most 256",
        ),
    ] {
        let said = refusal(kemlab(&format!("bench {args}")).current_dir(&dir), status);
        assert!(said.contains(cause), "{args}: {said}");
    }
    assert!(!dir.path().join("ran").exists());
}

#[test]
fn the_defaults_follow_what_another_host_has() {
    if !has_openssl() {
        return;
    }
    let dir = folder();
    for (flags, kex, cipher) in [
        ("-groups X25519", "x25519", "aes128"),
        (
            "-groups X25519 -ciphersuites TLS_AES_256_GCM_SHA384",
            "x25519",
            "aes256",
        ),
        ("-groups P-256", "p256", "aes128"),
        (
            "-groups P-521 -ciphersuites TLS_CHACHA20_POLY1305_SHA256",
            "p521",
            "chacha20",
        ),
    ] {
        let cell = Local::openssl(dir.path(), flags).by_default(dir.path());
        assert_eq!([&cell["kex"], &cell["cipher"]], [kex, cipher]);
    }
}

#[test]
fn what_is_asked_of_another_host_is_measured_or_left_out_and_never_replaced() {
    if !has_openssl() {
        return;
    }
    let dir = folder();
    let server = Local::openssl(
        dir.path(),
        "-groups P-256 -ciphersuites TLS_AES_128_GCM_SHA256",
    );
    let bench = |flags: &str| server.bench(dir.path(), &format!("--trust root.pem {flags}"));
    let results = json(&mut bench(
        "--kex x25519,p256 --retry --client-slowdown 2 --path /a",
    ));
    let [cell] = cells(&results) else {
        panic!("{results:#}");
    };
    assert!(cell["kex"] == "p256" && cell["path"] == "/a" && cell["client_slowdown"] == 2.0);
    assert!(matches!(left_out(&results)[..], [why] if why.contains("x25519")));
    assert!(refusal(&mut bench("--cipher aes256"), 1).contains("other usual choices fail too"));
    assert!(refusal(&mut bench("--response 2kB"), 1).contains("give --path"));

    let noted = stderr(&bench("").output().unwrap());
    assert!(
        noted.contains("so it is measured with p256 and aes128"),
        "{noted}"
    );
}

#[test]
fn a_host_under_an_unknown_root_is_refused_for_its_certificate() {
    if !has_openssl() {
        return;
    }
    let (dir, elsewhere) = (folder(), folder());
    let server = Local::openssl(dir.path(), "-groups P-256");
    let mut bench = server.bench(dir.path(), "");
    let said = refusal(
        bench.env("SSL_CERT_FILE", elsewhere.path().join("root.pem")),
        1,
    );
    assert!(said.contains("certificate is refused") && said.contains("CN=kemlab root"));
    assert!(!said.contains("is measured"), "{said}");
}
