/* Times OpenSSL's TLS 1.3 handshake in memory.
 *
 *   driver ROOT CHAIN KEY GROUP SUITE HOST full|resume
 *
 * For each count on stdin it runs that many handshakes, and prints the nanoseconds of the client
 * and of the server. On a failure it prints the reason and ends. */

#include <openssl/ssl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CLIENT, SERVER };

static SSL_CTX *contexts[2];
static SSL_SESSION *session;
static uint64_t spent[2], mark;

static void require(long condition, const char *reason) {
    if (!condition) {
        puts(reason);
        exit(1);
    }
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

/* Adds the time since the last mark to a side. */
static void charge(int side) {
    uint64_t before = mark;
    mark = now();
    spent[side] += mark - before;
}

static void handshake(const char *host, int resume) {
    static BIO *wires[2];
    if (!wires[CLIENT]) {
        require(BIO_new_bio_pair(&wires[CLIENT], 1 << 16, &wires[SERVER], 1 << 16), "no BIO pair");
    }
    SSL *ends[2];
    mark = now();
    for (int side = CLIENT; side <= SERVER; side++) {
        ends[side] = SSL_new(contexts[side]);
        BIO_up_ref(wires[side]);
        SSL_set_bio(ends[side], wires[side], wires[side]);
        if (side == CLIENT) {
            SSL_set_connect_state(ends[side]);
            SSL_set_tlsext_host_name(ends[side], host);
            X509_VERIFY_PARAM_set1_host(SSL_get0_param(ends[side]), host, 0);
            SSL_set_session(ends[side], session);
        } else {
            SSL_set_accept_state(ends[side]);
        }
        charge(side);
    }
    for (int turn = 0; turn < 4; turn++) {
        int result = SSL_do_handshake(ends[turn % 2]);
        charge(turn % 2);
        require(turn < 2 || result == 1, "its handshake fails");
    }
    if (resume) {
        char byte;
        require(SSL_session_reused(ends[CLIENT]) == (session != NULL), "it does not resume");
        SSL_read(ends[CLIENT], &byte, 1); /* takes in the ticket */
        SSL_SESSION_free(session);
        session = SSL_get1_session(ends[CLIENT]);
    }
    for (int side = CLIENT; side <= SERVER; side++) {
        SSL_set_shutdown(ends[side], SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
        SSL_free(ends[side]);
        charge(side);
    }
}

int main(int argc, char **argv) {
    require(argc == 8, "wrong arguments");
    /* The host's openssl.cnf could load other providers, or forbid a case. */
    require(OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL), "it does not start");
    int resume = strcmp(argv[7], "resume") == 0;
    for (int side = CLIENT; side <= SERVER; side++) {
        SSL_CTX *context = contexts[side] = SSL_CTX_new(TLS_method());
        require(SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION), "it lacks TLS 1.3");
        require(SSL_CTX_set1_groups_list(context, argv[4]), "it lacks the group");
        require(SSL_CTX_set_ciphersuites(context, argv[5]), "it lacks the cipher suite");
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    }
    SSL_CTX_set_verify(contexts[CLIENT], SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_num_tickets(contexts[SERVER], (size_t)resume);
    require(SSL_CTX_load_verify_locations(contexts[CLIENT], argv[1], NULL) &&
                SSL_CTX_use_certificate_chain_file(contexts[SERVER], argv[2]) &&
                SSL_CTX_use_PrivateKey_file(contexts[SERVER], argv[3], SSL_FILETYPE_PEM),
            "it lacks the chain's algorithm");

    handshake(argv[6], resume);
    for (unsigned count; scanf("%u", &count) == 1; fflush(stdout)) {
        spent[CLIENT] = spent[SERVER] = 0;
        while (count-- > 0) {
            handshake(argv[6], resume);
        }
        printf("%llu %llu\n", (unsigned long long)spent[CLIENT], (unsigned long long)spent[SERVER]);
    }
    return 0;
}
