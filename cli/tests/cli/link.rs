//! Other programs across the link.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use super::*;

const SERVER: &str = "exec python3 -c \"
import socket
listener = socket.create_server(('', 7000))
listener.accept()[0].send(b'hello')\"";

const CLIENT: &str = "python3 -c \"
import os, socket, time
start = time.time()
word = socket.create_connection((os.environ['KEMLAB_SERVER'], 7000)).recv(5)
print(word.decode(), time.time() - start > 0.3)\"";

#[test]
fn a_client_reaches_its_server_after_the_delay_and_its_status_is_passed_on() {
    if !has_link() || !has_program("python3", "Python", (3, 8)) {
        return;
    }
    let output = kemlab("link --rtt 150")
        .args(["--server", SERVER, "--client", &format!("{CLIENT}; exit 7")])
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(7), &b"hello True\n"[..]),
        "{}",
        stderr(&output)
    );
}

#[test]
fn the_device_has_the_recorded_queue_and_not_the_hosts_default() {
    if !has_link() || require("ip", "-V", |it| it.contains("iproute2")).is_none() {
        return;
    }
    if has_program("python3", "Python", (3, 8)) {
        let client = ["--server", SERVER, "--client", "ip link show kemlab0"];
        let shown = stdout(kemlab("link").args(client));
        let results = json(&mut kemlab(
            "bench --engine link --leaf ed25519 --samples 1",
        ));
        assert_eq!(results["host"]["kernel_settings"]["qdisc"], "noqueue");
        assert!(shown.contains("qdisc noqueue"), "{shown}");
    }
}

#[test]
fn a_server_that_fails_is_reported_and_the_client_never_starts() {
    if !has_link() {
        return;
    }
    let output = kemlab("link")
        .args(["--server", "exit 3", "--client", "echo started"])
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(stderr(&output).contains("status 3"));
}

#[test]
fn a_crash_leaves_no_process_behind() {
    if !has_link() || !has_program("python3", "Python", (3, 8)) {
        return;
    }
    let mut command = kemlab("link");
    command.args([
        "--server",
        SERVER,
        "--client",
        "sleep 600 & sleep 1; echo running >&2; wait",
    ]);
    let mut link = command
        .stdin(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut shared_pipe = BufReader::new(link.stderr.take().unwrap());
    let mut line = String::new();
    shared_pipe.read_line(&mut line).unwrap();
    assert_eq!(line, "running\n");
    link.kill().unwrap();
    link.wait().unwrap();
    // The pipe ends only when the server, the client and the client's child have all gone.
    assert_eq!(shared_pipe.read_to_string(&mut line).unwrap(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_link_needs_no_root() {
    use std::os::unix::fs::MetadataExt;
    // A host without udev keeps the device for root. So root gives the other user one of the usual
    // mode, in a mount namespace that ends with the test.
    const AS_NOBODY: &str = "mount -t tmpfs none /dev/net && mknod -m 666 /dev/net/tun c 10 200 \
        && exec setpriv --reuid 65534 --regid 65534 --clear-groups \"$@\"";
    let is_root = std::fs::metadata("/proc/self").unwrap().uid() == 0;
    if !has_link() || (is_root && !has_program("setpriv", "util-linux", (2, 27))) {
        return;
    }
    // A strict umask leaves the build's own file closed to other users.
    let copy = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let copy = copy.path().join("kemlab");
    stdout(
        host::command("install")
            .args(["-m", "755", KEMLAB])
            .arg(&copy),
    );
    // By its descriptor, since another user may have no way into the folder of the build.
    let program = "/proc/self/fd/0";
    let mut command = host::command(if is_root { "unshare" } else { program });
    if is_root {
        command.args(["--mount", "sh", "-c", AS_NOBODY, "sh", program]);
    }
    command
        .stdin(std::fs::File::open(copy).unwrap())
        .args("bench --engine link --kex x25519 --samples 2".split(' '));
    let output = command.output().unwrap();
    let refusal = stderr(&output);
    let lacks = ["cannot make a network namespace", "/dev/net", "unshare:"];
    if lacks.iter().any(|lack| refusal.contains(lack)) {
        return skip(refusal);
    }
    assert!(output.status.success(), "{refusal}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("Engine: link"));
}

#[test]
fn without_a_tun_device_auto_says_why_and_uses_the_model() {
    if !has_link() || !has_program("unshare", "util-linux", (2, 27)) {
        return;
    }
    let without_tun = |engine: &str| {
        let script = format!(
            "mount -t tmpfs none /dev/net && exec \"$0\" bench --kex x25519 --samples 2 --engine {engine}"
        );
        let mut command = host::command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]);
        command.arg(KEMLAB).output().unwrap()
    };
    let (auto, link) = (without_tun("auto"), without_tun("link"));
    for (output, status) in [(&auto, 0), (&link, 1)] {
        let said = stderr(output);
        assert_eq!(output.status.code(), Some(status), "{said}");
        assert!(
            said.contains("cannot open /dev/net/tun") && said.contains("modprobe tun"),
            "{said}"
        );
    }
    assert!(String::from_utf8_lossy(&auto.stdout).contains("Engine: model"));
    assert!(link.stdout.is_empty());
}
