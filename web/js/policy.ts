// A waPC host, as much of one as the policy module needs. Like Kubewarden, it makes a new instance for every call.

interface Guest {
  memory: WebAssembly.Memory;
  wapc_init(): void;
  __guest_call(operationLength: number, payloadLength: number): number;
}

let compiled: WebAssembly.Module | undefined;
let lastPause = 0;

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch("plimsoll-policy.wasm");
  if (!response.ok) throw new Error(`the server answered ${String(response.status)} for plimsoll-policy.wasm`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** `host` answers the policy's look-ups, or throws. */
export async function call(operation: string, payload: string, host: (query: string) => string): Promise<string> {
  // Lets the page draw during a long run of calls.
  if (performance.now() - lastPause > 30) {
    await new Promise((resolve) => setTimeout(resolve));
    lastPause = performance.now();
  }
  const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
  const read = (at: number, length: number): string =>
    new TextDecoder().decode(new Uint8Array(guest.memory.buffer, at, length));
  const write = (at: number, bytes: Uint8Array): void => new Uint8Array(guest.memory.buffer).set(bytes, at);

  const [name, request] = [encode(operation), encode(payload)];
  let reply = "";
  let [answer, failure] = [encode(""), encode("")];
  const wapc = {
    __guest_request(nameAt: number, requestAt: number): void {
      write(nameAt, name);
      write(requestAt, request);
    },
    __guest_response: (at: number, length: number) => (reply = read(at, length)),
    __guest_error: (at: number, length: number) => (reply = read(at, length)),
    // The binding, the namespace, the operation and the payload, each as a pointer and a length.
    __host_call(...parts: number[]): number {
      try {
        [answer, failure] = [encode(host(read(parts[6] ?? 0, parts[7] ?? 0))), encode("")];
        return 1;
      } catch (error) {
        [answer, failure] = [encode(""), encode((error as Error).message)];
        return 0;
      }
    },
    __host_response_len: () => answer.length,
    __host_response: (at: number) => write(at, answer),
    __host_error_len: () => failure.length,
    __host_error: (at: number) => write(at, failure),
    __console_log: (at: number, length: number) => console.log(read(at, length)),
  };
  compiled ??= await compile();
  const guest = (await WebAssembly.instantiate(compiled, { wapc })).exports as unknown as Guest;
  guest.wapc_init();
  if (guest.__guest_call(name.length, request.length) !== 1) throw new Error(reply);
  return reply;
}
