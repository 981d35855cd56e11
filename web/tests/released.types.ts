// A program that was written against a release's types still compiles. `tsc` is the test.

import type * as first from "../../tests/released/67ad7cb/plimsoll.js";
import type * as second from "../../tests/released/fa82fd3/plimsoll.js";
import type * as present from "../js/api.js";

type Replaces<Present extends Released, Released> = Present;

export type Releases = [Replaces<typeof present, typeof first>, Replaces<typeof present, typeof second>];
