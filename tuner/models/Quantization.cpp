#include "tuner/models/Quantization.h"

#include "space/Text.h"
#include "tuner/models/QuantizationMethods.h"

namespace xetune {

InputError noKernelTakes(const std::string &format) {
  return InputError(cat("no kernel takes the weights of ", format,
                        "; give a config without its quantization to tune the "
                        "model in 16 bits"));
}

/// Older tools name no method, and are known by their keys.
static std::string methodOf(const Json &settings, const ModelConfig &config) {
  auto has = [&](const char *key) { return settings.contains(key); };
  if (has("quant_algo"))
    return "modelopt";
  if (std::string named = wordIn(settings, "quant_method"); !named.empty())
    return lowercase(named);
  if (config.has("quantization"))
    return "mlx";
  if (has("load_in_8bit") || has("load_in_4bit"))
    return "bitsandbytes";
  if (has("w_bit") || has("zero_point"))
    return "awq";
  if (has("config_groups"))
    return "compressed-tensors";
  if (has("bits"))
    return "gptq";
  throw InputError("its quantization has no 'quant_method'");
}

static void remarkOnSettings(const MethodInput &input, std::string_view own) {
  std::string known = cat(" ", own,
                          " quant_method version producer meta kv_cache_scheme "
                          "kv_cache_quant_algo ");
  Strings unread;
  for (const auto &each : input.settings.items())
    if (known.find(cat(" ", each.key(), " ")) == known.npos &&
        !each.value().empty())
      unread.push_back(each.key());
  if (!unread.empty())
    input.all.remark(cat("the problems take no account of these keys of the ",
                         input.method, " quantization: ", quotedList(unread)));
  for (const char *key : {"dequantize", "llm_int8_has_fp16_weight"})
    if (flagIn(input.settings, key))
      input.all.remark(cat("with '", key,
                           "', Transformers holds the weights in 16 bits, and "
                           "the problems have them quantized"));
}

/// compressed-tensors describes the cache as it does a tensor, and ModelOpt
/// does so too, or names an algorithm. Both mean E4M3 by an 8-bit float.
static std::string cacheTypeOf(const MethodInput &input) {
  for (const char *key : {"kv_cache_scheme", "kv_cache_quant_algo"}) {
    const Json &scheme = valueIn(input.settings, key);
    if (scheme.empty())
      continue;
    if (scheme.is_object()
            ? lowercase(wordIn(scheme, "type")) == "float" &&
                  integerIn(scheme, "num_bits", 8) == 8 &&
                  wordIn(scheme, "strategy", "tensor") == "tensor"
            : scheme == "FP8" || scheme == "fp8")
      return "f8e4m3";
    input.all.remark(cat("'", key,
                         "' quantizes the cache of keys and values to other "
                         "than 8-bit floats with one scale, "
                         "so the problems keep it in 16 bits"));
  }
  return "";
}

static ModelQuantization readSettings(const Json &file, std::string_view text,
                                      const ModelConfig &config,
                                      Extraction &all) {
  // ModelOpt's own file has them one level down.
  const Json &settings =
      valueIn(file, "quantization").is_object() ? file["quantization"] : file;
  if (!settings.is_object())
    throw InputError("'quantization_config' must be an object");
  MethodInput input{methodOf(settings, config), settings, text, config, all};
  for (const QuantizationMethod &method : quantizationMethods())
    if (std::ranges::count(method.names, input.method)) {
      remarkOnSettings(input, method.keys);
      return {method.read(input), cacheTypeOf(input)};
    }
  throw noKernelTakes(
      cat("this ", quotedList({input.method}), " quantization"));
}

ModelQuantization readQuantization(const ModelConfig &config,
                                   std::string_view text,
                                   const ModelFolder &folder, Extraction &all) {
  for (const char *key :
       {"quantization_config", "compression_config", "quantization"})
    if (!config[key].empty())
      return readSettings(config[key], text, config, all);
  ModelQuantization found;
  for (const char *name : {"hf_quant_config.json", "quantization_config.json",
                           "quantize_config.json", "quant_config.json"})
    if (!found.ofLayers && folder.has(name))
      folder.read(name, [&](std::string_view bytes) {
        std::string storage;
        std::string_view side = asUtf8(bytes, storage);
        found =
            readSettings(parseObject(side, kConfigLimits), side, config, all);
      });
  return found;
}

} // namespace xetune
