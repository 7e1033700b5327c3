#ifndef SPARSECORE_SERVER_NET_TLS_SESSION_H_
#define SPARSECORE_SERVER_NET_TLS_SESSION_H_

#include <string>
#include <vector>

#include "boost/asio/ssl/context.hpp"
#include "server/net/tls_files.h"

namespace sparsecore {

// For the listeners that use Asio, and so for source files alone.

// For one connection: the server's files as they are now.
boost::asio::ssl::context TlsContextOf(const TlsFiles& files);

// Before the handshake.
void AskForCertificate(SSL& session, bool required);

// After it. The common name, and the DNS, e-mail and URI names: those that gRPC gives too. Empty if
// the client showed no certificate.
std::vector<std::string> ClientCertificateNames(const SSL& session);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_TLS_SESSION_H_
