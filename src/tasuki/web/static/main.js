import "./board.js";
import "./keys.js";
import "./review.js";
import { follow } from "./live.js";
import { rendered } from "./page.js";

rendered(true);
follow();
