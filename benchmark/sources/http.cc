// http PORT: a small key-value store behind Boost.Beast's HTTP server, on loopback.
//
// With HAND_PATCHED it has the edit that a user of stock AFL++ makes: a deferred fork server, one
// connection that carries standard input, then exit.

// AFL++ 4.04c gives no coverage to a function with "__cxx" in its mangled name.
#define _GLIBCXX_USE_CXX11_ABI 0

#include <unistd.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <map>
#include <string>

namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;

constexpr size_t kLargestBody = 1 << 16;

std::map<std::string, std::string> store = {{"/", "Hello\n"}};

Response answer(const Request &request) {
  Response response(http::status::ok, request.version());
  std::string key(request.target());
  auto found = store.find(key);
  if (request.method() == http::verb::put || request.method() == http::verb::post)
    store[key] = request.body();
  else if (found == store.end())
    response.result(http::status::not_found);
  else if (request.method() == http::verb::delete_)
    store.erase(found);
  else
    response.body() = found->second;
  response.keep_alive(request.keep_alive());
  response.prepare_payload();
  return response;
}

void serve(tcp::socket client) {
  boost::beast::flat_buffer buffer;
  boost::beast::error_code error;
  for (bool stays = true; stays && !error;) {
    http::request_parser<http::string_body> parser;
    parser.body_limit(kLargestBody);
    http::read(client, buffer, parser, error);
    if (error) break;
    Response response = answer(parser.get());
    stays = response.keep_alive();
    http::write(client, response, error);
  }
  client.shutdown(tcp::socket::shutdown_send, error);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an exception that escapes is a finding.
int main(int argc, char **argv) {
  if (argc != 2) return 2;
  boost::asio::io_context context;
  tcp::endpoint place(boost::asio::ip::address_v4::loopback(), std::stoi(argv[1]));
#ifdef HAND_PATCHED
  place.port(0);  // Several instances run at once.
  tcp::acceptor acceptor(context, place);
  tcp::socket feeder(context);
  __AFL_INIT();
  static char input[kLargestBody / 2];  // It must fit the connection's buffer.
  ssize_t bytes = read(STDIN_FILENO, input, sizeof input);
  feeder.connect(acceptor.local_endpoint());
  feeder.set_option(tcp::socket::linger(true, 0));  // TIME_WAIT would use up the ports.
  feeder.send(boost::asio::buffer(input, std::max<ssize_t>(bytes, 0)));
  feeder.shutdown(tcp::socket::shutdown_send);
  serve(acceptor.accept());
  _exit(0);
#else
  tcp::acceptor acceptor(context, place);
  for (;;) serve(acceptor.accept());
#endif
}
