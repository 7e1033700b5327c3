#include <string>

#include "engine/base/status.h"
#include "server/models/model_file.h"
#include "server/rpc/admin_service.h"

namespace sparsecore {

absl::Status AdminService::Describe(uint32_t version, v1::GetModelResponse& response) const {
  SC_ASSIGN_OR_RETURN(const v1::Activation live, registry_.store().Live());
  SC_ASSIGN_OR_RETURN(const Head head, ReadHead(registry_.database()));
  if (version == 0) version = live.version();
  SC_ASSIGN_OR_RETURN(*response.mutable_model(), registry_.store().GetVersion(version));
  response.set_live(version == live.version());
  response.set_awaiting_approval(version == head.awaiting);
  return absl::OkStatus();
}

grpc::Status AdminService::ListModels(grpc::ServerContext* context,
                                      const v1::ListModelsRequest* /*request*/,
                                      v1::ListModelsResponse* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    SC_ASSIGN_OR_RETURN(const Head head, ReadHead(registry_.database()));
    SC_ASSIGN_OR_RETURN(const auto versions, registry_.store().ListVersions());
    response->mutable_models()->Add(versions.begin(), versions.end());
    response->set_live_version(head.live.version());
    response->set_awaiting_version(head.awaiting);
    return absl::OkStatus();
  });
}

grpc::Status AdminService::GetModel(grpc::ServerContext* context,
                                    const v1::GetModelRequest* request,
                                    v1::GetModelResponse* response) {
  // Whoever sends a file of feedback needs to know how the live model reads it.
  return guard_.Run(*context, __func__, Rights::kRead | Rights::kFeedback,
                    [&] { return Describe(request->version(), *response); });
}

grpc::Status AdminService::ActivateModel(grpc::ServerContext* context,
                                         const v1::ActivateModelRequest* request,
                                         v1::Activation* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail = absl::StrCat("version ", request->version());
    SC_ASSIGN_OR_RETURN(*response, registry_.Activate(request->version()));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ApproveModel(grpc::ServerContext* context,
                                        const v1::ApproveModelRequest* request,
                                        v1::Activation* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail = absl::StrCat("version ", request->version());
    SC_ASSIGN_OR_RETURN(*response, registry_.Approve(request->version()));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::RollBackModel(grpc::ServerContext* context,
                                         const v1::RollBackModelRequest* /*request*/,
                                         v1::Activation* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    SC_ASSIGN_OR_RETURN(*response, registry_.RollBack());
    audit.detail = absl::StrCat("to version ", response->version());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListActivations(grpc::ServerContext* context,
                                           const v1::ListActivationsRequest* /*request*/,
                                           v1::ListActivationsResponse* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    SC_ASSIGN_OR_RETURN(const auto activations, registry_.store().ListActivations());
    response->mutable_activations()->Add(activations.begin(), activations.end());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::PinModel(grpc::ServerContext* context,
                                    const v1::PinModelRequest* request,
                                    v1::GetModelResponse* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail =
        absl::StrCat(request->pinned() ? "pin" : "unpin", " version ", request->version());
    SC_RETURN_IF_ERROR(registry_.SetPinned(request->version(), request->pinned()));
    return Describe(request->version(), *response);
  });
}

grpc::Status AdminService::DeleteModel(grpc::ServerContext* context,
                                       const v1::DeleteModelRequest* request,
                                       v1::DeleteModelResponse* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail = absl::StrCat("version ", request->version());
    response->set_version(request->version());
    return registry_.Delete(request->version());
  });
}

grpc::Status AdminService::ExportModel(grpc::ServerContext* context,
                                       const v1::ExportModelRequest* request,
                                       grpc::ServerWriter<v1::ExportModelResponse>* writer) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail =
        request->version() == 0 ? "the live version" : absl::StrCat("version ", request->version());
    SC_ASSIGN_OR_RETURN(const std::string file, registry_.Export(request->version()));
    v1::ExportModelResponse response;
    for (size_t sent = 0; sent < file.size(); sent += ModelFile::kPieceBytes) {
      response.set_piece(file.substr(sent, ModelFile::kPieceBytes));
      if (!writer->Write(response)) return absl::CancelledError("the caller has gone");
    }
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ImportModel(grpc::ServerContext* context,
                                       grpc::ServerReader<v1::ImportModelRequest>* reader,
                                       v1::GetModelResponse* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    std::string file;
    bool activate = false;
    for (v1::ImportModelRequest request; reader->Read(&request);) {
      if (file.size() + request.piece().size() > ModelFile::kMaxBytes) {
        return absl::InvalidArgumentError("a model file is at most 1 GiB; check that it is one");
      }
      file += request.piece();
      activate = activate || request.activate();
      // A large file of another kind is refused at once.
      if (file.size() >= ModelFile::kPieceBytes) SC_RETURN_IF_ERROR(CheckModelFileStart(file));
    }
    SC_ASSIGN_OR_RETURN(const v1::ModelVersion info, registry_.Import(file, activate));
    SC_RETURN_IF_ERROR(Describe(info.version(), *response));
    audit.detail = absl::StrCat("version ", info.version(), response->live() ? ", made live" : "");
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
