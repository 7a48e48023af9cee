cmake_minimum_required(VERSION 3.16)
project(embed C)
find_package(extant 0.1 REQUIRED)

add_executable(embed embed.c)
target_link_libraries(embed extant::extant)

add_executable(embed-static embed.c)
target_link_libraries(embed-static extant::static)
