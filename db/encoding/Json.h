// The JSON form of each record: in the database, between workers, and in the
// commands' output. Reading throws `InputError` or a JSON exception.
#pragma once

#include "db/storage/Records.h"

#include <nlohmann/json.hpp>

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json &out, const std::optional<T> &value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json &in, std::optional<T> &value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

namespace xetune {

using Json = nlohmann::json;

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json &json);

std::string toString(Status status);
std::string toString(CacheMode mode);
std::string toString(DeviceId::Kind kind);
Status parseStatus(const std::string &name);
CacheMode parseCacheMode(const std::string &name);
DeviceId::Kind parseDeviceKind(const std::string &name);

void to_json(Json &out, const Problem &problem);
/// The result is as written; pass it to `canonical` if it came from outside.
void from_json(const Json &in, Problem &problem);

void to_json(Json &out, const DispatchEntry &entry);
void from_json(const Json &in, DispatchEntry &entry);

void to_json(Json &out, const BinaryInfo &info);
void from_json(const Json &in, BinaryInfo &info);

/// Keys: device, device_kind, device_id.
void to_json(Json &out, const DeviceId &device);
void from_json(const Json &in, DeviceId &device);

/// Keys: problem, target, cache, and the device's. The records below put them
/// beside their own.
void to_json(Json &out, const Series &series);
void from_json(const Json &in, Series &series);

void to_json(Json &out, const Trial &trial);

void to_json(Json &out, const Comparison::Entrant &entrant);
void from_json(const Json &in, Comparison::Entrant &entrant);

} // namespace xetune
