// The caller on whose behalf a service acts.
#pragma once

#include "keystore/token_store.h"
#include "util/error.h"

namespace slicegate::service {

using keystore::Role, keystore::Scope;

class Principal {
 public:
  // The token must outlive the principal.
  explicit Principal(const keystore::Token& token) : token_(token) {}

  // Throws Error (Fault::denied) unless the caller has the role. An admin has every role. Returns
  // the caller's name and scope, which the layers below need in order to find or change anything.
  const keystore::Actor& require(Role role) const {
    if (token_.has(role) || token_.has(Role::admin)) return token_;
    throw Error(Fault::denied, "this call needs the {} role, which the token {} lacks",
                keystore::name(role), token_.name);
  }

  // Whether the caller is an *operator*, which is an admin for all groups.
  [[nodiscard]] bool is_operator() const {
    return token_.has(Role::admin) && !token_.scope.is_limited();
  }
  // As `require`, for the calls that concern all groups.
  const keystore::Actor& require_operator() const {
    require(Role::admin);
    if (is_operator()) return token_;
    throw Error(Fault::denied, "this call concerns all groups, and the token {} is limited to some",
                token_.name);
  }

  [[nodiscard]] std::optional<Time> expires_at() const { return token_.expires_at; }

 private:
  const keystore::Token& token_;
};

}  // namespace slicegate::service
