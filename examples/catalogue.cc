// A catalogue of rooms, kept right by transactions. Run it as `catalogue FOLDER`.
//
// It has two rules: no two rooms share a code, and no two bookings of a room overlap. Several
// threads race to break them, and the program then checks that they held.
#include <array>
#include <future>
#include <iostream>
#include <random>
#include <string>
#include <utility>

#include <tamis/db.h>
#include <tamis/key.h>

namespace {

struct Catalogue {
  tamis::Db db;
  tamis::Family rooms;     // room -> code
  tamis::Family codes;     // code -> room; this is the unique index
  tamis::Family bookings;  // (room, from, to) -> nothing
};

// Adds a room or changes its code. Returns false if the code is taken.
tamis::Result<bool> SetCode(const Catalogue& catalogue, const std::string& room,
                            const std::string& code) {
  bool available = false;
  // The function runs again if another thread changes what it read, so each run sets `available`.
  const tamis::Status status = catalogue.db.Transact([&](tamis::Transaction& transaction) {
    const auto taken = transaction.Contains(catalogue.codes, code);
    if (!taken.ok()) return taken.status();
    available = !*taken;
    if (!available) return tamis::Status();

    const auto old_code = transaction.Get(catalogue.rooms, room);
    if (!old_code.ok()) return old_code.status();
    if (old_code->has_value()) transaction.Delete(catalogue.codes, old_code->value());
    transaction.Put(catalogue.codes, code, room);
    transaction.Put(catalogue.rooms, room, code);
    return tamis::Status();
  });
  if (!status.ok()) return status;
  return available;
}

// Books a room from the day `from` until just before the day `to`. Returns false if it is taken.
tamis::Result<bool> Book(const Catalogue& catalogue, const std::string& room, int from, int to) {
  bool available = false;
  const tamis::Status status = catalogue.db.Transact([&](tamis::Transaction& transaction) {
    // Of the bookings that start before `to`, the last one also ends last. The scan guards the gap
    // that it crosses, so a booking that appears there meanwhile makes this function run again.
    tamis::Iterator earlier = transaction.NewIterator(
        catalogue.bookings,
        tamis::KeyRange::Between(tamis::EncodeKey(room), tamis::EncodeKey(room, to)));
    earlier.SeekToLast();
    available = true;
    if (earlier.Valid()) {
      const auto last = tamis::DecodeKey<std::string, int, int>(earlier.key());
      if (!last.ok()) return last.status();
      available = std::get<2>(*last) <= from;
    }
    if (!earlier.status().ok() || !available) return earlier.status();

    transaction.Put(catalogue.bookings, tamis::EncodeKey(room, from, to), "");
    // An increment is no read, so bookings do not conflict over this counter in the default family.
    transaction.Increment("bookings");
    return tamis::Status();
  });
  if (!status.ok()) return status;
  return available;
}

// There are few rooms, codes and days, so the threads often want the same ones.
tamis::Status Compete(const Catalogue& catalogue, unsigned seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return std::uniform_int_distribution<int>(1, most)(random); };
  for (int day = 0; day < 2000; ++day) {
    const std::string room = "room " + std::to_string(up_to(4));
    const tamis::Result<bool> named = SetCode(catalogue, room, "code " + std::to_string(up_to(6)));
    if (!named.ok()) return named.status();
    const tamis::Result<bool> booked = Book(catalogue, room, day, day + up_to(5));
    if (!booked.ok()) return booked.status();
  }
  return {};
}

tamis::Status Broken(const std::string& rule) { return {tamis::StatusCode::kCorruption, rule}; }

// Every row of `one` must be in `other` the other way round.
tamis::Status CheckMirrored(const tamis::Family& one, const tamis::Family& other) {
  for (const tamis::Result<tamis::Entry>& row : one.NewIterator()) {
    if (!row.ok()) return row.status();
    const auto back = other.Get(row->value);
    if (!back.ok()) return back.status();
    if (*back != row->key) return Broken("the index is wrong about " + std::string(row->key));
  }
  return {};
}

tamis::Status CheckBookings(const Catalogue& catalogue) {
  int count = 0;
  std::string last_room;
  int last_to = 0;
  for (const tamis::Result<tamis::Entry>& row : catalogue.bookings.NewIterator()) {
    if (!row.ok()) return row.status();
    const auto booking = tamis::DecodeKey<std::string, int, int>(row->key);
    if (!booking.ok()) return booking.status();
    const auto& [room, from, to] = *booking;
    if (room == last_room && from < last_to) return Broken(room + " is booked twice");
    last_room = room;
    last_to = to;
    ++count;
  }
  const auto counter = catalogue.db.Get("bookings");
  if (!counter.ok()) return counter.status();
  if (*counter != std::to_string(count)) return Broken("the count of bookings is wrong");
  std::cout << count << " bookings, and none overlap\n";
  return {};
}

tamis::Result<Catalogue> Open(const char* folder) {
  tamis::Result<tamis::Db> db = tamis::Db::Open(folder);
  if (!db.ok()) return db.status();
  const tamis::Result<tamis::Family> rooms = db->OpenFamily("rooms");
  if (!rooms.ok()) return rooms.status();
  const tamis::Result<tamis::Family> codes = db->OpenFamily("codes");
  if (!codes.ok()) return codes.status();
  const tamis::Result<tamis::Family> bookings = db->OpenFamily("bookings");
  if (!bookings.ok()) return bookings.status();
  return Catalogue{std::move(*db), *rooms, *codes, *bookings};
}

tamis::Status Run(const char* folder) {
  const tamis::Result<Catalogue> opened = Open(folder);
  if (!opened.ok()) return opened.status();
  const Catalogue& catalogue = *opened;

  std::array<std::future<tamis::Status>, 4> threads;
  for (unsigned i = 0; i < threads.size(); ++i) {
    threads[i] = std::async(std::launch::async, [&catalogue, i] { return Compete(catalogue, i); });
  }
  for (std::future<tamis::Status>& thread : threads) {
    if (tamis::Status status = thread.get(); !status.ok()) return status;
  }

  tamis::Status status = CheckMirrored(catalogue.rooms, catalogue.codes);
  if (status.ok()) status = CheckMirrored(catalogue.codes, catalogue.rooms);
  if (!status.ok()) return status;
  std::cout << "every room has a code of its own\n";
  status = CheckBookings(catalogue);
  return status.ok() ? catalogue.db.Close() : status;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: catalogue FOLDER\n";
    return 2;
  }
  const tamis::Status status = Run(argv[1]);
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 2;
}
