/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-identity.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "measure/lag-error.h"

#define DAY_S (24L * 60 * 60)
#define CERTIFICATE_LIFE_S (10 * 365 * DAY_S)

/* AES-128 is the cheapest for bulk data. A client without AES instructions lists ChaCha20 first,
 * and gets it. */
#define TLS13_CIPHERS "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"
#define TLS12_CIPHERS "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509_EXTENSION, X509_EXTENSION_free)

/* Always returns FALSE. The oldest error in OpenSSL's queue is the one nearest to the cause. */
static gboolean
fail_with_openssl (GError **error, const char *what, const char *path)
{
  unsigned long code = ERR_peek_error ();
  const char *reason =
      ERR_SYSTEM_ERROR (code) ? g_strerror (ERR_GET_REASON (code)) : ERR_reason_error_string (code);

  g_set_error (error, LAG_ERROR, LAG_ERROR_CERTIFICATE, "Cannot use %s %s: %s", what, path,
               reason != NULL && ERR_GET_LIB (code) != ERR_LIB_PEM
                   ? reason
                   : "it is not in PEM format, or is encrypted");
  ERR_clear_error ();

  return FALSE;
}

static char *
dup_state_path (const LagServerConfig *config, const char *name, GError **error)
{
  if (g_mkdir_with_parents (config->state_dir, 0700) != 0)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_STORAGE, "Cannot create state-dir %s: %s",
                   config->state_dir, g_strerror (errno));
      return NULL;
    }

  return g_build_filename (config->state_dir, name, NULL);
}

LagKey *
lag_identity_load_key (const LagServerConfig *config, GError **error)
{
  g_autofree char *path = NULL;

  if (config->state_dir == NULL)
    return lag_key_generate ();

  path = dup_state_path (config, "identity.pem", error);

  return path != NULL ? lag_key_load_or_create (path, error) : NULL;
}

/* Without this OpenSSL would wait for a passphrase on the terminal. */
static int
no_passphrase_cb (char *buffer, int size, int writing, void *data)
{
  return -1;
}

static gboolean
use_key_file (SSL_CTX *context, const char *path, GError **error)
{
  return SSL_CTX_use_PrivateKey_file (context, path, SSL_FILETYPE_PEM) == 1 ||
         fail_with_openssl (error, "tls-key", path);
}

static gboolean
use_own_key (SSL_CTX *context, const LagServerConfig *config, GError **error)
{
  g_autoptr (EVP_PKEY) key = NULL;
  g_autoptr (BIO) pem = NULL;
  g_autofree char *path = NULL;
  char *text = NULL;
  long size;

  if (config->state_dir != NULL && (path = dup_state_path (config, "tls-key.pem", error)) == NULL)
    return FALSE;
  if (path != NULL && g_file_test (path, G_FILE_TEST_EXISTS))
    return use_key_file (context, path, error);

  key = EVP_PKEY_Q_keygen (NULL, NULL, "EC", "P-256");
  pem = BIO_new (BIO_s_mem ());
  if (key == NULL || SSL_CTX_use_PrivateKey (context, key) != 1 ||
      PEM_write_bio_PrivateKey (pem, key, NULL, NULL, 0, NULL, NULL) != 1)
    return fail_with_openssl (error, "a new", "key");

  size = BIO_get_mem_data (pem, &text);

  return path == NULL ||
         g_file_set_contents_full (path, text, size,
                                   G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                   0600, error);
}

/* Clients check the pin, not the names or the dates, so one certificate fits every server. */
static gboolean
use_own_certificate (SSL_CTX *context, GError **error)
{
  EVP_PKEY *key = SSL_CTX_get0_privatekey (context);
  g_autoptr (X509) certificate = X509_new ();
  g_autoptr (X509_EXTENSION) names =
      X509V3_EXT_conf_nid (NULL, NULL, NID_subject_alt_name, "DNS:localhost");
  X509_NAME *subject = X509_get_subject_name (certificate);

  X509_set_version (certificate, X509_VERSION_3);
  ASN1_INTEGER_set_int64 (X509_get_serialNumber (certificate), g_get_real_time ());
  X509_gmtime_adj (X509_getm_notBefore (certificate), -DAY_S);
  X509_gmtime_adj (X509_getm_notAfter (certificate), CERTIFICATE_LIFE_S);
  X509_NAME_add_entry_by_txt (subject, "CN", MBSTRING_ASC, (const guchar *) "lagsight-server", -1,
                              -1, 0);
  X509_set_issuer_name (certificate, subject);
  X509_set_pubkey (certificate, key);
  X509_add_ext (certificate, names, -1);

  return (X509_sign (certificate, key, EVP_sha256 ()) > 0 &&
          SSL_CTX_use_certificate (context, certificate) == 1) ||
         fail_with_openssl (error, "a new", "certificate");
}

static gboolean
use_configured (SSL_CTX *context, const LagServerConfig *config, GError **error)
{
  if (SSL_CTX_use_certificate_chain_file (context, config->tls_cert) != 1)
    return fail_with_openssl (error, "tls-cert", config->tls_cert);

  return use_key_file (context, config->tls_key, error) &&
         (SSL_CTX_check_private_key (context) == 1 ||
          fail_with_openssl (error, "tls-key", config->tls_key));
}

static int
select_protocol_cb (SSL *ssl,
                    const guchar **chosen,
                    guchar *chosen_size,
                    const guchar *offered,
                    guint offered_size,
                    void *data)
{
  static const guchar ours[] = "\x08http/1.1";
  int outcome = SSL_select_next_proto ((guchar **) chosen, chosen_size, ours, sizeof ours - 1,
                                       offered, offered_size);

  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static void
configure (SSL_CTX *context)
{
  SSL_CTX_set_min_proto_version (context, TLS1_2_VERSION);
  SSL_CTX_set_ciphersuites (context, TLS13_CIPHERS);
  SSL_CTX_set_cipher_list (context, TLS12_CIPHERS);
  SSL_CTX_set_options (context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA |
                                    SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets (context, 0);
  SSL_CTX_set_session_cache_mode (context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode (context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead (context, 1);
  SSL_CTX_set_alpn_select_cb (context, select_protocol_cb, NULL);
  SSL_CTX_set_default_passwd_cb (context, no_passphrase_cb);
}

static void
find_pin (LagCredentials *self)
{
  X509 *certificate = SSL_CTX_get0_certificate (self->context);
  guchar *der = NULL;
  int size;

  if (X509_self_signed (certificate, 0) != 1)
    return;

  size = i2d_X509 (certificate, &der);
  lag_pin_from_certificate (der, (gsize) MAX (size, 0), self->pin);
  OPENSSL_free (der);
}

LagCredentials *
lag_credentials_load (const LagServerConfig *config, GError **error)
{
  g_autoptr (LagCredentials) self = g_new0 (LagCredentials, 1);
  gboolean loaded;

  ERR_clear_error ();
  self->context = SSL_CTX_new (TLS_server_method ());
  if (self->context == NULL)
    {
      fail_with_openssl (error, "OpenSSL's", "configuration");
      return NULL;
    }

  configure (self->context);
  if (config->tls_cert != NULL)
    loaded = use_configured (self->context, config, error);
  else
    loaded =
        use_own_key (self->context, config, error) && use_own_certificate (self->context, error);
  if (!loaded)
    return NULL;

  find_pin (self);

  return g_steal_pointer (&self);
}

void
lag_credentials_free (LagCredentials *self)
{
  SSL_CTX_free (self->context);
  g_free (self);
}
