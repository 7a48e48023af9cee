//! Uses much of Zig's standard library, and prints what comes of it.

const std = @import("std");

const Order = struct { name: []const u8, price: f64, counts: []const u16 };

fn square(total: *std.atomic.Value(u64), number: u64) void {
    for (0..1000) |_| _ = total.fetchAdd(number * number, .seq_cst);
}

fn halve(number: u32) error{Odd}!u32 {
    return if (number % 2 == 1) error.Odd else number / 2;
}

pub fn main(init: std.process.Init) !void {
    const memory = init.arena.allocator();
    var buffer: [256]u8 = undefined;
    var writer = std.Io.File.stdout().writer(init.io, &buffer);
    const out = &writer.interface;

    var generator = std.Random.DefaultPrng.init(7);
    var numbers: std.ArrayList(u32) = .empty;
    defer numbers.deinit(init.gpa);
    for (0..5000) |_| try numbers.append(init.gpa, generator.random().uintLessThan(u32, 700));
    std.mem.sort(u32, numbers.items, {}, std.sort.asc(u32));
    var counts: std.AutoHashMapUnmanaged(u32, u32) = .empty;
    for (numbers.items) |number| (try counts.getOrPutValue(memory, number, 0)).value_ptr.* += 1;
    try out.print("{d} distinct, median {d}\n", .{ counts.count(), numbers.items[2500] });

    const bytes = std.mem.sliceAsBytes(numbers.items);
    var digest: [32]u8 = undefined;
    std.crypto.hash.sha2.Sha256.hash(bytes, &digest, .{});
    try out.print("{x}\n", .{&digest});
    std.crypto.hash.Blake3.hash(bytes, &digest, .{});
    try out.print("{b64} {x}\n", .{ &digest, std.hash.Wyhash.hash(1, bytes) });

    const text = "{\"name\": \"t\\u00e9\", \"price\": 2.5e-3, \"counts\": [1, 20, 300]}";
    const order = try std.json.parseFromSliceLeaky(Order, memory, text, .{});
    try out.print("{f} {e}\n", .{ std.json.fmt(order, .{}), std.math.pow(f64, @sin(order.price), 1.5) });

    var large = try std.math.big.int.Managed.initSet(memory, numbers.items[4999]);
    try large.pow(&large, 40);
    try out.print("{s} {d}\n", .{ try large.toString(memory, 10, .lower), (@as(u200, numbers.items[99]) << 170) / 977 });

    var total = std.atomic.Value(u64).init(0);
    var threads: [3]std.Thread = undefined;
    for (&threads, 1..) |*thread, number| thread.* = try std.Thread.spawn(.{}, square, .{ &total, number });
    for (threads) |thread| thread.join();
    try out.print("{d} {any}\n", .{ total.load(.seq_cst), halve(numbers.items[0] | 1) });
    try out.flush();
}
