#include "cli/raw_line.h"

#include "cli/line_fields.h"
#include "crypto/modes/mode_rules.h"
#include "keystore/key_file/values.h"

namespace slicegate::cli {
namespace {

v1::CounterOrder parse_counter_order(const std::string& text) {
  if (text.empty()) return v1::COUNTER_ORDER_UNSPECIFIED;
  if (keystore::fold(text) == "big") return v1::COUNTER_ORDER_BIG;
  if (keystore::fold(text) == "little") return v1::COUNTER_ORDER_LITTLE;
  throw Error(Fault::invalid, "counter_order is neither big nor little");
}

// The input's data must not come out again under another spelling.
void replace_data(Json& line, const std::string& hex) {
  std::vector<std::string> spellings;
  for (const auto& [member, value] : line.get_ref<const Json::object_t&>()) {
    if (member != "data" && keystore::fold(member) == "data") spellings.push_back(member);
  }
  for (const std::string& member : spellings) line.erase(member);
  line["data"] = hex;
}

}  // namespace

v1::Item to_item(const Json& line) {
  const LineFields fields(line);
  v1::Item item;
  item.set_device_id(keystore::parse_device_id(fields.text("device_id")));
  const std::string mode = keystore::fold(fields.text("mode"));
  for (const crypto::Mode each : crypto::kModes) {
    if (mode == crypto::name(each)) item.set_mode(static_cast<v1::Mode>(each));
  }
  if (fields.find("data") == nullptr) throw Error(Fault::invalid, "there is no data");
  item.set_iv(fields.bytes("iv"));
  item.set_data(fields.bytes("data"));
  item.set_associated_data(fields.bytes("associated_data"));
  if (const Json* version = fields.find("key_version")) {
    item.set_key_version(keystore::parse_count(version->dump(), "key_version", 255));
  }
  if (const Json* size = fields.find("tag_bytes")) {
    item.set_tag_bytes(keystore::parse_count(size->dump(), "tag_bytes", ~0U));
  }
  item.set_counter_order(parse_counter_order(fields.text("counter_order")));
  if (const Json* pkcs7 = fields.find("pkcs7")) {
    if (!pkcs7->is_boolean()) throw Error(Fault::invalid, "pkcs7 is neither true nor false");
    item.set_pkcs7(*pkcs7);
  }
  return item;
}

void set_result(Json& line, const v1::ItemResult& result) {
  line.erase("error");
  line["status"] = enum_text(v1::ItemStatus_Name(result.status()), "ITEM_STATUS_");
  replace_data(line, hex_of(result.data()));
  if (result.status() == v1::ITEM_STATUS_OK) line["key_version"] = result.key_version();
  if (!result.error().empty()) line["error"] = result.error();
}

void set_bad_line(Json& line, std::string_view cause) {
  line["error"] = cause;
  line["status"] = "bad_line";
  replace_data(line, "");
}

}  // namespace slicegate::cli
