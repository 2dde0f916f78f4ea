-- Called in each round of a long loop, so that other tasks and Ctrl-C get their turn.

local LONGEST_TURN = 0.05

local last = 0

return function()
  if math.abs(moonlet.now() - last) > LONGEST_TURN then
    moonlet.sleep(0)
    last = moonlet.now()
  end
end
