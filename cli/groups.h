// How the commands show groups.
#pragma once

#include "cli/output.h"
#include "slicegate/v1/admin.pb.h"

namespace slicegate::cli {

Json group_json(const v1::Group& group);
void print_groups(const google::protobuf::RepeatedPtrField<v1::Group>& groups);

}  // namespace slicegate::cli
