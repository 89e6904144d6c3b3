// Checks on a Status or a Result that print its message when they fail.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>
#include <utility>

#include "tamis/status.h"

#define ASSERT_OK(outcome) ASSERT_TRUE(::tamis::test::IsOk(outcome))
#define EXPECT_OK(outcome) EXPECT_TRUE(::tamis::test::IsOk(outcome))

// EXPECT_ERROR(outcome, code), or EXPECT_ERROR(outcome, code, {"words", "in the message"}).
#define ASSERT_ERROR(...) ASSERT_TRUE(::tamis::test::IsError(__VA_ARGS__))
#define EXPECT_ERROR(...) EXPECT_TRUE(::tamis::test::IsError(__VA_ARGS__))

namespace tamis::test {

testing::AssertionResult IsOk(const Status& status);
testing::AssertionResult IsError(const Status& status, StatusCode code,
                                 std::initializer_list<std::string_view> words = {});

template <class T>
testing::AssertionResult IsOk(const Result<T>& result) {
  return IsOk(result.status());
}

template <class T>
testing::AssertionResult IsError(const Result<T>& result, StatusCode code,
                                 std::initializer_list<std::string_view> words = {}) {
  return IsError(result.status(), code, words);
}

// For steps that a test builds on. An error is thrown, which fails the test from any depth.
void Must(const Status& status);

template <class T>
T Must(Result<T> result) {
  Must(result.status());
  return std::move(result).value();
}

}  // namespace tamis::test
