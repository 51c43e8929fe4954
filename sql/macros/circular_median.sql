-- An aggregate: the median of angles in degrees, with the circle cut at 0° or 180°, whichever is
-- further from their mean direction.
create or replace macro circular_median(angle) as
wrap_angle(
    case
        when sum(cos(radians(angle))) >= 0 then median(wrap_angle(angle::double))
        else median(wrap_angle(angle::double - 180)) + 180
    end
);
