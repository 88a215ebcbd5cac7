// Builds the text that Prometheus scrapes.
#pragma once

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <string_view>

namespace slicegate::telemetry {

class MetricsPage {
 public:
  using Labels = std::initializer_list<std::pair<const char*, std::string_view>>;

  // Starts a family of metrics. It is a counter if its name ends in _total, and otherwise a gauge.
  MetricsPage& family(const std::string& name, const char* help) {
    using prometheus::MetricType;
    families_.push_back(
        {name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
    return *this;
  }

  template <class Number>
  MetricsPage& add(const Number& value, Labels labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
    for (const auto& [name, text] : labels) metric.label.push_back({name, std::string(text)});
    return *this;
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace slicegate::telemetry
