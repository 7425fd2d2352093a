/* A TLS 1.3 peer on wolfSSL, for the interoperability tests. It makes one connection on loopback.
 *
 *   peer server CHAIN KEY [ROOT]        with ROOT, it demands a client certificate
 *   peer client PORT ROOT [CHAIN KEY]   it prints the response to a GET
 */

/* The other headers describe the installed library only after this one. */
#include <wolfssl/options.h>

#include <wolfssl/ssl.h>

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#if !defined(WOLFSSL_TLS13) || !defined(HAVE_ED25519) || !defined(HAVE_ECC) || defined(NO_RSA)
#error "this wolfSSL lacks TLS 1.3, Ed25519, ECDSA or RSA"
#endif

static void must(int succeeded, const char *action) {
    if (!succeeded) {
        fprintf(stderr, "cannot %s\n", action);
        exit(1);
    }
}

/* The same for a call on a connection, which knows why it failed. */
static void must_on(WOLFSSL *connection, int result, const char *action) {
    if (result <= 0) {
        int error = wolfSSL_get_error(connection, result);
        fprintf(stderr, "%s: ", wolfSSL_ERR_reason_error_string((unsigned long)error));
    }
    must(result > 0, action);
}

static WOLFSSL *configure(WOLFSSL_METHOD *role, const char *root, char **chain_and_key) {
    WOLFSSL_CTX *context = wolfSSL_CTX_new(role);
    must(context != NULL, "make a context");
    if (root) {
        must(wolfSSL_CTX_load_verify_locations(context, root, NULL) == WOLFSSL_SUCCESS, "load the root");
        wolfSSL_CTX_set_verify(context, WOLFSSL_VERIFY_PEER | WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    }
    if (chain_and_key) {
        int chain = wolfSSL_CTX_use_certificate_chain_file(context, chain_and_key[0]);
        must(chain == WOLFSSL_SUCCESS, "load the chain");
        int key = wolfSSL_CTX_use_PrivateKey_file(context, chain_and_key[1], WOLFSSL_FILETYPE_PEM);
        must(key == WOLFSSL_SUCCESS, "load the key");
    }
    WOLFSSL *connection = wolfSSL_new(context);
    must(connection != NULL, "make a connection");
    return connection;
}

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

static void say(WOLFSSL *connection, const char *text) {
    must_on(connection, wolfSSL_write(connection, text, (int)strlen(text)), "write");
}

static void serve(WOLFSSL *connection) {
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    must(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
             getsockname(listener, (struct sockaddr *)&address, &size) == 0,
         "listen");
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);

    wolfSSL_set_fd(connection, accept(listener, NULL, NULL));
    must_on(connection, wolfSSL_accept(connection), "accept");
    char request[4096] = {0};
    for (int filled = 0; !strstr(request, "\r\n\r\n");) {
        int count = wolfSSL_read(connection, request + filled, (int)sizeof request - 1 - filled);
        must_on(connection, count, "read the request");
        filled += count;
    }
    say(connection, "HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\nHello from wolfSSL.\n");
    wolfSSL_shutdown(connection);
}

static void fetch(WOLFSSL *connection, int port) {
    struct sockaddr_in address = loopback(port);
    int stream = socket(AF_INET, SOCK_STREAM, 0);
    must(connect(stream, (struct sockaddr *)&address, sizeof address) == 0, "reach the server");
    wolfSSL_set_fd(connection, stream);
    must_on(connection, wolfSSL_connect(connection), "connect");
    say(connection, "GET / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n");
    char response[4096];
    for (int count; (count = wolfSSL_read(connection, response, sizeof response)) > 0;) {
        fwrite(response, 1, (size_t)count, stdout);
    }
}

int main(int argc, char **argv) {
    must(wolfSSL_Init() == WOLFSSL_SUCCESS, "start wolfSSL");
    if ((argc == 4 || argc == 5) && strcmp(argv[1], "server") == 0) {
        serve(configure(wolfTLSv1_3_server_method(), argv[4], argv + 2));
    } else {
        must((argc == 4 || argc == 6) && strcmp(argv[1], "client") == 0, "understand the arguments");
        fetch(configure(wolfTLSv1_3_client_method(), argv[3], argc == 6 ? argv + 4 : NULL), atoi(argv[2]));
    }
    return 0;
}
