use kemlab_spec::groups::{Group, check_choice, check_retry, choose};
use kemlab_spec::machine::Alert;

const fn group(code_point: u16, post_quantum: bool) -> Group {
    Group {
        code_point,
        post_quantum,
    }
}

const X25519: Group = group(0x001d, false);
const P256: Group = group(0x0017, false);
const HYBRID: Group = group(0x11ec, true);

#[test]
fn a_server_puts_post_quantum_before_a_share_and_a_share_before_its_order() {
    let all = [X25519, P256, HYBRID];
    assert_eq!(choose(&all, &all, &[X25519]), Ok(HYBRID));
    assert_eq!(choose(&all, &[X25519, P256], &[P256]), Ok(P256));
    assert_eq!(choose(&all, &[P256, X25519], &[]), Ok(X25519));
    let none = choose(&[HYBRID], &[X25519], &[X25519]);
    assert_eq!(none, Err(Alert::HandshakeFailure));
}

#[test]
fn a_client_retries_only_for_a_new_share_and_takes_only_one_that_it_sent() {
    let (offered, refused) = ([X25519, HYBRID], Err(Alert::IllegalParameter));
    assert_eq!(check_retry(&offered, &[X25519], HYBRID), Ok(()));
    assert_eq!(check_retry(&offered, &[X25519], X25519), refused);
    assert_eq!(check_retry(&offered, &[X25519], P256), refused);
    assert_eq!(check_choice(&[X25519], X25519), Ok(()));
    assert_eq!(check_choice(&[X25519], HYBRID), refused);
}
