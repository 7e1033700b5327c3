#ifndef SPARSECORE_TESTS_SUPPORT_CERTIFICATES_H_
#define SPARSECORE_TESTS_SUPPORT_CERTIFICATES_H_

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>
#include <utility>

#include "tests/support/temp_dir.h"

namespace sparsecore {

// Makes certificates for a test. All its files are in `dir`.
class TestAuthority {
 public:
  struct Files {
    std::string certificate;
    std::string key;
  };

  TestAuthority(const TempDir& dir, std::string name) : dir_(dir), name_(std::move(name)) {
    Write(name_, name_, key_.get(), NID_basic_constraints, "critical,CA:TRUE");
  }

  std::string path() const { return dir_.Path(name_ + ".pem"); }

  // Writes `file`.pem and `file`.key.
  Files Issue(const std::string& file, const std::string& common_name,
              const char* other_names = "IP:127.0.0.1") const {
    return Write(file, common_name, NewKey().get(), NID_subject_alt_name, other_names);
  }

 private:
  static std::shared_ptr<EVP_PKEY> NewKey() { return {EVP_EC_gen("P-256"), EVP_PKEY_free}; }

  Files Write(const std::string& file, const std::string& common_name, EVP_PKEY* key, int extension,
              const char* value) const {
    const auto name = [](X509_NAME* into, const std::string& text) {
      X509_NAME_add_entry_by_NID(into, NID_commonName, MBSTRING_UTF8,
                                 reinterpret_cast<const unsigned char*>(text.c_str()), -1, -1, 0);
    };
    const std::shared_ptr<X509> made(X509_new(), X509_free);
    X509_set_version(made.get(), X509_VERSION_3);
    name(X509_get_subject_name(made.get()), common_name);
    name(X509_get_issuer_name(made.get()), name_);
    X509_gmtime_adj(X509_getm_notBefore(made.get()), -3600);
    X509_gmtime_adj(X509_getm_notAfter(made.get()), 24 * 3600);
    X509_set_pubkey(made.get(), key);
    const std::shared_ptr<X509_EXTENSION> added(
        X509V3_EXT_conf_nid(nullptr, nullptr, extension, value), X509_EXTENSION_free);
    X509_add_ext(made.get(), added.get(), -1);
    EXPECT_GT(X509_sign(made.get(), key_.get(), EVP_sha256()), 0);

    Files files = {dir_.Path(file + ".pem"), dir_.Path(file + ".key")};
    const auto open = [](const std::string& path) {
      return std::shared_ptr<BIO>(BIO_new_file(path.c_str(), "w"), BIO_free);
    };
    PEM_write_bio_X509(open(files.certificate).get(), made.get());
    PEM_write_bio_PrivateKey(open(files.key).get(), key, nullptr, nullptr, 0, nullptr, nullptr);
    return files;
  }

  const TempDir& dir_;
  const std::string name_;
  const std::shared_ptr<EVP_PKEY> key_ = NewKey();
};

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_CERTIFICATES_H_
