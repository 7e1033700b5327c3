#include "server/net/tls_session.h"

#include <openssl/x509v3.h>

#include <memory>

namespace sparsecore {

boost::asio::ssl::context TlsContextOf(const TlsFiles& files) {
  const std::shared_ptr<const TlsMaterial> material = files.current();
  SSL_CTX_up_ref(material->context.get());
  return boost::asio::ssl::context(material->context.get());
}

void AskForCertificate(SSL& session, bool required) {
  SSL_set_verify(&session, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                 nullptr);
  // Without one, OpenSSL fails every client that tries to resume a session, as browsers do.
  const unsigned char context_id = required ? 1 : 0;
  SSL_set_session_id_context(&session, &context_id, 1);
}

std::vector<std::string> ClientCertificateNames(const SSL& session) {
  std::vector<std::string> names;
  X509* const certificate = SSL_get0_peer_certificate(&session);
  if (certificate == nullptr) return names;
  const auto add = [&](const ASN1_STRING* name) {
    unsigned char* utf8 = nullptr;
    if (const int size = ASN1_STRING_to_UTF8(&utf8, name); size > 0) {
      names.emplace_back(reinterpret_cast<const char*>(utf8), size);
    }
    OPENSSL_free(utf8);
  };
  const X509_NAME* const subject = X509_get_subject_name(certificate);
  if (const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); index >= 0) {
    add(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  }
  auto* const others = static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr));
  for (int index = 0; index < sk_GENERAL_NAME_num(others); ++index) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(others, index);
    if (name.type == GEN_DNS || name.type == GEN_EMAIL || name.type == GEN_URI) add(name.d.ia5);
  }
  GENERAL_NAMES_free(others);
  return names;
}

}  // namespace sparsecore
