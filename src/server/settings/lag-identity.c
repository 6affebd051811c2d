/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/settings/lag-identity.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "base/lag-error.h"
#include "server/io/lag-server-connection.h"

#define IDENTITY_FILE "identity.pem"
#define TLS_KEY_FILE "tls-key.pem"

#define DAY_S (24L * 60 * 60)
#define CERTIFICATE_LIFE_S (10 * 365 * DAY_S)

/* AES-128 is the cheapest for bulk data. A client without AES instructions lists ChaCha20 first,
 * and gets it. */
#define TLS13_CIPHERS "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"
#define TLS12_CIPHERS "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GENERAL_NAMES, GENERAL_NAMES_free)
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

  path = dup_state_path (config, IDENTITY_FILE, error);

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

  if (config->state_dir != NULL && (path = dup_state_path (config, TLS_KEY_FILE, error)) == NULL)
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
  lag_server_connection_prepare_tls (context);
  SSL_CTX_set_default_passwd_cb (context, no_passphrase_cb);
}

static void
find_pin (LagCredentials *self)
{
  X509 *certificate = SSL_CTX_get0_certificate (self->context);
  guchar *der = NULL;
  int size = i2d_X509 (certificate, &der);

  lag_pin_from_certificate (der, (gsize) MAX (size, 0), self->key_pin);
  OPENSSL_free (der);
  if (X509_self_signed (certificate, 0) == 1)
    g_strlcpy (self->pin, self->key_pin, sizeof self->pin);
}

static gint64
read_unix_s (const ASN1_TIME *time)
{
  struct tm parts = { 0 };

  return ASN1_TIME_to_tm (time, &parts) == 1 ? timegm (&parts) : 0;
}

/* Clients need the certificate's issuer to be valid too. Further up the chain they may have roots
 * of their own, and so pass over one that has expired. */
static void
find_dates (LagCredentials *self)
{
  X509 *certificate = SSL_CTX_get0_certificate (self->context);
  STACK_OF (X509) *chain = NULL;
  gint64 issuer_until_unix_s = 0;

  self->valid_from_unix_s = read_unix_s (X509_get0_notBefore (certificate));
  self->valid_until_unix_s = read_unix_s (X509_get0_notAfter (certificate));

  SSL_CTX_get0_chain_certs (self->context, &chain);
  for (int i = 0; i < sk_X509_num (chain); i++)
    {
      X509 *issuer = sk_X509_value (chain, i);

      if (X509_NAME_cmp (X509_get_subject_name (issuer), X509_get_issuer_name (certificate)) == 0)
        issuer_until_unix_s = MAX (issuer_until_unix_s, read_unix_s (X509_get0_notAfter (issuer)));
    }

  self->ends_with_issuer =
      issuer_until_unix_s > 0 && issuer_until_unix_s < self->valid_until_unix_s;
  if (self->ends_with_issuer)
    self->valid_until_unix_s = issuer_until_unix_s;
}

LagCredentials *
lag_credentials_load (const LagServerConfig *config, GError **error)
{
  g_autoptr (LagCredentials) self = g_atomic_rc_box_new0 (LagCredentials);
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
  find_dates (self);
  return g_steal_pointer (&self);
}

LagCredentials *
lag_credentials_ref (LagCredentials *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_cb (gpointer data)
{
  SSL_CTX_free (((LagCredentials *) data)->context);
}

void
lag_credentials_unref (LagCredentials *self)
{
  g_atomic_rc_box_release_full (self, clear_cb);
}

static gboolean
check_writable (const char *folder, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (folder);
  g_autofree char *inside = g_build_filename (folder, ".", NULL);

  if (access (inside, W_OK | X_OK) == 0)
    return TRUE;
  if (errno == ENOENT && !g_str_equal (parent, folder))
    return check_writable (parent, error);

  g_set_error (error, LAG_ERROR, LAG_ERROR_STORAGE, "state-dir: cannot write in %s: %s", folder,
               g_strerror (errno));
  return FALSE;
}

gboolean
lag_identity_check_state (const LagServerConfig *config, GError **error)
{
  g_autofree char *identity = g_build_filename (config->state_dir, IDENTITY_FILE, NULL);
  g_autofree char *tls_key = g_build_filename (config->state_dir, TLS_KEY_FILE, NULL);
  gboolean has_identity = g_file_test (identity, G_FILE_TEST_EXISTS);
  gboolean has_tls_key = g_file_test (tls_key, G_FILE_TEST_EXISTS);
  gboolean uses_tls_key = config->tls_cert == NULL && !config->plain_http;
  gboolean has_budget = config->limits.daily_bytes > 0 || config->limits.daily_bytes_per_source > 0;
  g_autoptr (LagCredentials) credentials = NULL;
  g_autoptr (LagKey) key = NULL;

  if (has_identity && (key = lag_identity_load_key (config, error)) == NULL)
    return FALSE;
  if (uses_tls_key && has_tls_key && (credentials = lag_credentials_load (config, error)) == NULL)
    return FALSE;

  return (has_identity && (has_tls_key || !uses_tls_key) && !has_budget) ||
         check_writable (config->state_dir, error);
}

gboolean
lag_credentials_cover (const LagCredentials *self, const char *host)
{
  X509 *certificate = SSL_CTX_get0_certificate (self->context);

  if (g_hostname_is_ip_address (host))
    return X509_check_ip_asc (certificate, host, 0) == 1;

  /* A final dot names the same host. */
  return X509_check_host (certificate, host, strlen (host) - (g_str_has_suffix (host, ".") ? 1 : 0),
                          0, NULL) == 1;
}

char *
lag_credentials_dup_name (const LagCredentials *self)
{
  g_autoptr (GENERAL_NAMES) names =
      X509_get_ext_d2i (SSL_CTX_get0_certificate (self->context), NID_subject_alt_name, NULL, NULL);

  for (int i = 0; i < sk_GENERAL_NAME_num (names); i++)
    {
      const GENERAL_NAME *name = sk_GENERAL_NAME_value (names, i);
      g_autofree char *text = NULL;
      g_autoptr (LagAddress) address = NULL;

      if (name->type != GEN_DNS)
        continue;

      text = g_strndup ((const char *) name->d.dNSName->data, (gsize) name->d.dNSName->length);
      address = lag_address_parse (text, NULL);
      if (address != NULL)
        return g_strdup (address->host);
    }

  return NULL;
}

char *
lag_credentials_format_time (gint64 unix_s)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc (unix_s);

  return time != NULL ? g_date_time_format (time, "%F %R UTC") : g_strdup ("an impossible date");
}

char *
lag_credentials_dup_fault (const LagCredentials *self, const char *host, gint64 unix_s)
{
  gboolean early = unix_s < self->valid_from_unix_s;
  g_autofree char *detail = NULL;

  if (early || unix_s > self->valid_until_unix_s)
    {
      detail =
          lag_credentials_format_time (early ? self->valid_from_unix_s : self->valid_until_unix_s);
      return g_strconcat (early ? "is not valid before "
                          : self->ends_with_issuer
                              ? "holds an issuer's certificate that expired on "
                              : "expired on ",
                          detail, NULL);
    }

  if (host == NULL || lag_credentials_cover (self, host))
    return NULL;

  detail = lag_credentials_dup_name (self);
  return g_strdup_printf ("is for %s, not for %s", detail != NULL ? detail : "another name", host);
}
